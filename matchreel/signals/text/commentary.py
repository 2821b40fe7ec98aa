"""The football model's reading of the commentary."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from matchreel.evidence import Proposals
from matchreel.models.devices import torch_device
from matchreel.models.files import Models
from matchreel.signals.speech.transcript import TRANSCRIPT
from matchreel.signals.stage import Context, Input, Signal, no_settings
from matchreel.transcripts.cues import Cue

_LANGUAGES = ("en",)


@dataclass(frozen=True)
class _Parts:
    digest: str
    models: Models = field(compare=False)


# Only the last one is kept, since a worker may serve many tenants' models.
@lru_cache(maxsize=1)
def _load(parts: _Parts) -> Callable[[list[Cue], float], Proposals]:
    from matchreel.models.commentary.model import CommentaryModel

    # This shares out torch's threads. The model stays on the CPU, where every worker gives the same scores.
    torch_device()
    return CommentaryModel.load(parts.models).propose


def _run(context: Context[None]) -> Proposals:
    propose = _load(_Parts(context.models.digest("commentary"), context.models))
    return propose(context.output(TRANSCRIPT).readable_in(_LANGUAGES).cues, context.duration_s)


COMMENTARY = Signal(
    name="commentary",
    label="Commentary",
    reason="the commentator calls it",
    run=_run,
    output=Proposals,
    inputs=(Input(TRANSCRIPT),),
    settings=no_settings,
    model_parts="commentary",
    queue="gpu",
    framework=torch_device,
    languages=_LANGUAGES,
    look_ahead_s=120,
    cost=1,
    version=3,
)
