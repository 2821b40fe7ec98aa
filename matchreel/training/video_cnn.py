"""Fits the video CNN's head on the frozen backbone. It runs in the gpu queue's process."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.datasets.examples import Example
from matchreel.evaluation.clip_models import frame_embeddings
from matchreel.models.video_cnn import new_head
from matchreel.training.train_loop import train_loop, validation_mask


def fit(examples: Sequence[Example], seed: int, on_progress: OnProgress) -> bytes:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    embeddings = frame_embeddings(examples, on_progress)

    def draw(places: NDArray[np.intp]) -> torch.Tensor:
        return torch.tensor(np.stack([random.choice(embeddings[place]) for place in places]))

    validating = validation_mask(examples)
    return train_loop(
        new_head(), examples, validating, draw, learning_rate=1e-3, random=random, on_progress=ignore_progress
    )
