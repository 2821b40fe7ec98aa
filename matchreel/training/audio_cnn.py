"""Fits the audio CNN. It loads torch, so it runs in the gpu queue's process."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats
from matchreel.datasets.examples import Example
from matchreel.models.audio_cnn import FRAMES_PER_S, MEL_BANDS, AudioCnn, mel_power
from matchreel.models.windows import WINDOW_S
from matchreel.training.negatives import hard_negatives
from matchreel.training.train_loop import VALIDATE_ONE_IN, train_loop, validation_mask

_FRAMES = WINDOW_S * FRAMES_PER_S
_BANDS = np.linspace(0, np.pi, MEL_BANDS)


def fit(
    examples: Sequence[Example], background: Sequence[Floats], seed: int, on_progress: OnProgress
) -> bytes:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    negatives = hard_negatives(background, len(examples), seed)
    validating = np.r_[
        validation_mask(examples), np.arange(len(negatives)) % VALIDATE_ONE_IN == VALIDATE_ONE_IN - 1
    ]
    examples = [*examples, *negatives]
    spectrograms = [mel_power(np.asarray(example.sound)).numpy() for example in examples]
    beds = [mel_power(sound).numpy() for sound in background]

    def window(power: Floats) -> Floats:
        return power[:, random.integers(power.shape[1] - _FRAMES + 1) :][:, :_FRAMES]

    def varied(power: Floats) -> Floats:
        """Over background sound, at another pitch and through another microphone."""
        if beds and random.random() < 0.5:
            power = power + window(beds[random.integers(len(beds))]) * 10 ** (random.uniform(-18, -8) / 10)
        bands = (np.arange(MEL_BANDS) + random.integers(-2, 3)).clip(0, MEL_BANDS - 1)
        colour_db = sum(random.normal(0, 4 / order) * np.cos(order * _BANDS) for order in (1, 2, 3, 4))
        return power[bands] * np.reshape(10 ** (colour_db / 10), (-1, 1))

    def draw(places: NDArray[np.intp]) -> torch.Tensor:
        return torch.tensor(np.stack([varied(window(spectrograms[place])) for place in places])).float()

    return train_loop(
        AudioCnn(), examples, validating, draw, learning_rate=2e-3, random=random, on_progress=on_progress
    )
