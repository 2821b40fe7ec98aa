"""Hard negatives for the audio models: the user's background sounds, and synthetic ones."""

from collections.abc import Sequence

import numpy as np

from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE, levelled
from matchreel.signals.windows import WINDOW_S
from matchreel.training.examples import Example
from matchreel.training.synthetic_sounds import synthetic_negatives

DESCRIPTION = "synthetic tones, beeps, hum, noise and music"
_PIECE = 10 * SAMPLE_RATE
_EXAMPLES_PER_SYNTHETIC_KIND = 25


def hard_negatives(background: Sequence[Floats], examples: int, seed: int) -> list[Example]:
    pieces = [
        sound[start : start + _PIECE]
        for sound in background
        for start in range(0, len(sound) - WINDOW_S * SAMPLE_RATE + 1, _PIECE)
    ]
    each = int(np.clip(examples // _EXAMPLES_PER_SYNTHETIC_KIND, 1, 6))
    synthetic = map(levelled, synthetic_negatives(np.random.default_rng(seed), each))
    return [Example(False, "hard negatives", sound) for sound in (*pieces, *synthetic)]
