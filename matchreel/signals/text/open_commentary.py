"""The open model's reading of the commentary, in any sport."""

from functools import lru_cache
from typing import TYPE_CHECKING

from matchreel.evidence import Proposals
from matchreel.models.devices import torch_device
from matchreel.models.open_commentary.manifest import Manifest
from matchreel.signals.speech.transcript import TRANSCRIPT
from matchreel.signals.stage import Context, Input, Signal
from matchreel.signals.text.commentary import ModelParts
from matchreel.sports import Sport

if TYPE_CHECKING:
    from matchreel.models.open_commentary.model import OpenModel

_NAME = "open_commentary"


# A stream runs it every few seconds, and to load it takes longer than that run.
@lru_cache(maxsize=1)
def _load(parts: ModelParts) -> OpenModel:
    from matchreel.models.open_commentary.model import OpenModel

    # This shares out torch's threads. The model stays on the CPU, where every worker gives the same scores.
    torch_device()
    return OpenModel.load(parts.models)


def _run(context: Context[Sport]) -> Proposals:
    model = _load(ModelParts(context.models.digest(_NAME), context.models))
    words = context.output(TRANSCRIPT).readable_in(model.manifest.languages)
    return model.propose(words.cues, context.duration_s, words.language, context.settings)


OPEN_COMMENTARY = Signal(
    name=_NAME,
    label="Commentary",
    reason="the commentator calls it",
    run=_run,
    output=Proposals,
    inputs=(Input(TRANSCRIPT),),
    settings=lambda request: request.sport,
    model_parts=_NAME,
    queue="gpu",
    framework=torch_device,
    languages=("en",),
    learned_languages=lambda models: Manifest.read(models).languages,
    look_ahead_s=75,
    cost=1,
    version=2,
)
