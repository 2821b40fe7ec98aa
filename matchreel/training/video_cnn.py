"""Fits the video CNN's head on the frozen backbone. It runs in the gpu queue's process."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.series import Floats
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH
from matchreel.models.files import Models
from matchreel.models.video_cnn import embed, new_head, score_embeddings
from matchreel.signals.windows import WINDOW_S, window_starts
from matchreel.training.descent import descend
from matchreel.training.examples import Example, validation_mask
from matchreel.training.feature_cache import digest_of, remembered

_PAN = (FRAME_HEIGHT // 12, FRAME_WIDTH // 8)

Frames = NDArray[np.uint8]


def fit(
    examples: Sequence[Example], background: Sequence[Floats], seed: int, on_progress: OnProgress
) -> bytes:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    embeddings = _embeddings(examples, on_progress)

    def draw(places: NDArray[np.intp]) -> torch.Tensor:
        return torch.tensor(np.stack([random.choice(embeddings[place]) for place in places]))

    validating = validation_mask(examples)
    return descend(
        new_head(), examples, validating, draw, learning_rate=1e-3, random=random, on_progress=ignore_progress
    )


def score(examples: Sequence[Example], models: Models) -> Floats:
    embeddings = _embeddings(examples, ignore_progress)
    ends = np.cumsum([len(views) for views in embeddings])
    scores = np.split(score_embeddings(np.concatenate(embeddings), models), ends[:-1])
    # The first half are the example as it is, the rest its mirrored views.
    return np.array([views[: len(views) // 2].mean() for views in scores])


def _embeddings(examples: Sequence[Example], on_progress: OnProgress) -> list[Floats]:
    embeddings = []
    for done, example in enumerate(examples):
        on_progress(done / len(examples))
        embeddings.append(_embedded(np.asarray(example.frames)))
    return embeddings


def _embedded(frames: Frames) -> Floats:
    digest = digest_of(frames)
    return remembered("video_cnn", digest, lambda: {"views": embed(_views(frames, int(digest, 16)))})["views"]


def _views(frames: Frames, seed: int) -> Frames:
    """Each 5 s stack, and then each one mirrored."""
    seconds = np.array(window_starts(len(frames), WINDOW_S))[:, None] + np.arange(WINDOW_S)
    stacks = frames[seconds.clip(max=len(frames) - 1)]
    moving = _panned(frames[0], np.random.default_rng(seed))[None] if len(frames) == 1 else stacks
    return np.concatenate([stacks, moving[..., ::-1]])


def _panned(still: Frames, random: np.random.Generator) -> Frames:
    """A still as a moving camera would give it, with a key frame every other second."""
    padded = np.pad(still, [(reach, reach) for reach in _PAN], mode="reflect")
    corners = random.integers(0, 2 * np.array(_PAN) + 1, (3, 2))[np.arange(WINDOW_S) // 2]
    return np.stack([padded[top : top + FRAME_HEIGHT, left : left + FRAME_WIDTH] for top, left in corners])
