"""The open model's reading of the commentary, in any sport."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from matchreel.evidence import Proposals
from matchreel.models.devices import torch_device
from matchreel.models.open_commentary.manifest import Manifest
from matchreel.signals.sound.loudness import LOUDNESS
from matchreel.signals.sound.yamnet import YAMNET
from matchreel.signals.speech.transcript import TRANSCRIPT
from matchreel.signals.stage import Context, Input, Request, Signal
from matchreel.signals.text.commentary import ModelParts
from matchreel.sports import Sport

if TYPE_CHECKING:
    from matchreel.models.open_commentary.model import OpenModel

_NAME = "open_commentary"


class _Settings(NamedTuple):
    sport: Sport
    reads_sound: bool


def _settings(request: Request) -> _Settings:
    return _Settings(request.sport, not {LOUDNESS.name, YAMNET.name}.isdisjoint(request.signals))


# A stream runs it every few seconds, and to load it takes longer than that run.
@lru_cache(maxsize=1)
def _load(parts: ModelParts) -> OpenModel:
    from matchreel.models.open_commentary.model import OpenModel

    # This shares out torch's threads. The model stays on the CPU, where every worker gives the same scores.
    torch_device()
    return OpenModel.load(parts.models)


def _run(context: Context[_Settings]) -> Proposals:
    model = _load(ModelParts(context.models.digest(_NAME), context.models))
    words = context.output(TRANSCRIPT).readable_in(model.manifest.languages)
    sport, reads_sound = context.settings
    has_sound = reads_sound and context.recording.sound_blocks > 0
    return model.propose(words.cues, context.duration_s, words.language, sport, has_sound=has_sound)


OPEN_COMMENTARY = Signal(
    name=_NAME,
    label="Commentary",
    reason="the commentator calls it",
    run=_run,
    output=Proposals,
    inputs=(Input(TRANSCRIPT),),
    settings=_settings,
    model_parts=_NAME,
    queue="gpu",
    framework=torch_device,
    languages=("en",),
    learned_languages=lambda models: Manifest.read(models).languages,
    look_ahead_s=75,
    cost=1,
)
