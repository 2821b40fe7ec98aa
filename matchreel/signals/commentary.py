"""The football model's reading of the commentary."""

import torch

from matchreel.bundles import Models
from matchreel.commentary.model import CommentaryModel
from matchreel.detection.evidence import Proposals
from matchreel.pipeline.context import Context
from matchreel.settings import Settings

_loaded: dict[str, CommentaryModel] = {}


def run(context: Context) -> Proposals:
    # It is small enough to stay on the CPU, where every worker gives the same scores.
    torch.set_num_threads(Settings().threads)
    return _model(context.job.models).propose(context.cues(), context.duration_s)


def _model(models: Models) -> CommentaryModel:
    """Only the last one is kept, since a worker may serve many tenants' models."""
    digest = models.digest("commentary")
    if digest not in _loaded:
        _loaded.clear()
        _loaded[digest] = CommentaryModel.load(models)
    return _loaded[digest]
