"""The football model's reading of the commentary."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from matchreel.evidence import Proposals
from matchreel.models.commentary.manifest import Manifest
from matchreel.models.devices import torch_device
from matchreel.models.files import Models
from matchreel.signals.speech.transcript import TRANSCRIPT
from matchreel.signals.stage import Context, Input, Signal, no_settings

if TYPE_CHECKING:
    from matchreel.models.commentary.model import CommentaryModel


@dataclass(frozen=True)
class ModelParts:
    """A key under which to keep a loaded model."""

    digest: str
    models: Models = field(compare=False)


# Only the last one is kept, since a worker may serve many tenants' models.
@lru_cache(maxsize=1)
def _load(parts: ModelParts) -> CommentaryModel:
    from matchreel.models.commentary.model import CommentaryModel

    # This shares out torch's threads. The model stays on the CPU, where every worker gives the same scores.
    torch_device()
    return CommentaryModel.load(parts.models)


def _run(context: Context[None]) -> Proposals:
    model = _load(ModelParts(context.models.digest("commentary"), context.models))
    words = context.output(TRANSCRIPT).readable_in(model.languages)
    return model.propose(words.cues, context.duration_s, words.language)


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
    languages=("en",),
    learned_languages=lambda models: Manifest.read(models).languages,
    look_ahead_s=120,
    cost=1,
    version=4,
)
