"""The football model's reading of the commentary."""

import torch

from matchreel.evidence import Proposals
from matchreel.models.commentary.model import CommentaryModel
from matchreel.models.files import Models
from matchreel.pipeline.context import Context
from matchreel.settings import get_settings

_loaded: dict[str, CommentaryModel] = {}


def run(context: Context) -> Proposals:
    # It is small enough to stay on the CPU, where every worker gives the same scores.
    torch.set_num_threads(get_settings().threads)
    return _model(context.job.models).propose(context.cues(), context.duration_s)


def _model(models: Models) -> CommentaryModel:
    """Only the last one is kept, since a worker may serve many tenants' models."""
    digest = models.digest("commentary")
    if digest not in _loaded:
        _loaded.clear()
        _loaded[digest] = CommentaryModel.load(models)
    return _loaded[digest]
