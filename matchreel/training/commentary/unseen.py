"""What a network makes of the matches that it left out: whole, with errors added, and cut short."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from matchreel.models.commentary.candidates import GOAL_MASS
from matchreel.models.commentary.ensemble import Ensemble
from matchreel.models.commentary.stacker import Prediction
from matchreel.models.commentary.words import Words
from matchreel.training.commentary.asr_noise import AsrNoise
from matchreel.training.commentary.corpus import Telling
from matchreel.training.commentary.stacker import Example

ERROR_RATE = 0.4
_EXCERPTS_S = (30, 65, 140, 300)
# A stream is judged seconds after a moment, and again as more is said.
_LOOK_AHEADS_S, _PAST_S = (4, 40), 180
_MOMENTS_CUT_SHORT = 3


@dataclass(frozen=True)
class Unseen:
    telling: Telling
    fold: int
    clean: Prediction
    noisy: Prediction
    excerpts: list[Example]

    @property
    def examples(self) -> list[Example]:
        labels = self.telling.recording.labels
        return [(self.clean, labels), (self.noisy, labels), *self.excerpts]


def read_unseen(
    network: Ensemble,
    fold: int,
    telling: Telling,
    words: Words,
    add_noise: AsrNoise,
    random: np.random.Generator,
) -> Unseen:
    def read(words: Words, duration_s: float) -> Prediction:
        return Prediction.of(network.curves(words, duration_s), words)

    clean, noisy = read(words, telling.duration_s), add_noise(words, ERROR_RATE, random)
    excerpts: list[Example] = []
    for start_s, end_s, has_past in _stretches(clean, telling.duration_s, random):
        heard = (noisy if random.random() < 0.5 else words).excerpt(start_s, end_s)
        labels = [
            replace(it, start_s=it.start_s - start_s, end_s=it.end_s - start_s)
            for it in telling.recording.highlights
        ]
        excerpts.append((read(heard if has_past else heard.without_past(), end_s - start_s), labels))
    return Unseen(telling, fold, clean, read(noisy, telling.duration_s), excerpts)


def _stretches(
    whole: Prediction, duration_s: float, random: np.random.Generator
) -> Iterator[tuple[float, float, bool]]:
    """Clips from anywhere, and a stream's recent past just after the moments most like goals."""
    for length_s in _EXCERPTS_S:
        start_s = random.uniform(0, max(duration_s - length_s, 0))
        yield start_s, start_s + length_s, False
    for place in np.argsort(-whole.features[:, GOAL_MASS])[:_MOMENTS_CUT_SHORT]:
        end_s = whole.candidates[place].peak + np.exp(random.uniform(*np.log(_LOOK_AHEADS_S)))
        yield max(end_s - _PAST_S, 0), end_s, True
