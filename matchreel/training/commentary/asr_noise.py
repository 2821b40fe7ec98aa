"""Damages clean commentary the way that a small speech recogniser does."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats
from matchreel.models.commentary.words import UNKNOWN, Ints, Words


@dataclass(frozen=True)
class AsrNoise:
    """Each array has a row for every word in the vocabulary."""

    cumulative_share: Floats
    """For drawing words about as often as they are said."""
    similar: Ints
    """Words of like meaning, as a rougher translation would choose, and of like sound."""
    is_name: NDArray[np.bool_]
    is_punctuation: NDArray[np.bool_]

    def __call__(self, words: Words, error_rate: float, random: np.random.Generator) -> Words:
        """About `error_rate` of the words are dropped, replaced or inserted, and all are moved in time."""
        _, stretch = np.unique(words.time_s // 4, return_inverse=True)
        # Errors come in bursts, and voice detection loses whole stretches, most of all under a roar.
        rates = error_rate * random.gamma(2, 0.5, len(stretch))[stretch]
        lost = random.random(len(rates)) < 0.25 * rates
        lost |= (random.random(len(lost)) < 0.1 * error_rate)[stretch]
        if random.random() < 0.4 * error_rate:
            lost |= self.is_punctuation[words.ids]
        copies = np.where(lost, 0, 1 + (random.random(len(lost)) < 0.1 * error_rate))
        sources = np.repeat(np.arange(len(lost)), copies)
        inserted = np.diff(sources, prepend=-1) == 0
        heard = self._substituted(words.take(sources), inserted, rates[sources], random)
        if random.random() < error_rate:
            heard = _in_longer_cues(heard, random)
        return replace(
            heard,
            time_s=heard.time_s + random.normal(0, 0.3 + 2 * error_rate),
            pace_s=heard.pace_s * np.exp(random.normal(0, error_rate)),
        )

    def _substituted(
        self, words: Words, inserted: NDArray[np.bool_], rates: Floats, random: np.random.Generator
    ) -> Words:
        ids, luck = words.ids.copy(), random.random(len(words.ids))
        reworded, wrong = luck < 0.35 * rates, inserted | (luck > 1 - 0.2 * rates)
        ids[reworded] = self.similar[
            ids[reworded], random.integers(self.similar.shape[1], size=reworded.sum())
        ]
        ids[wrong] = np.searchsorted(self.cumulative_share, random.random(wrong.sum()))
        # Other seasons have other players, and a small recogniser spells few of them right.
        ids[self.is_name[ids] & (random.random(len(ids)) < 0.3 + rates)] = UNKNOWN
        return replace(words, ids=ids, recency_s=np.where(wrong, np.inf, words.recency_s))


def _in_longer_cues(words: Words, random: np.random.Generator) -> Words:
    """A cue's words are taken to be evenly spaced, so longer cues blur their times."""
    cue_s = random.uniform(3, 12)
    _, firsts, cues, sizes = np.unique(
        words.time_s // cue_s, return_index=True, return_inverse=True, return_counts=True
    )
    starts_s = words.time_s[firsts] - words.pace_s[firsts] / 2
    ends_s = np.zeros(len(firsts))
    np.maximum.at(ends_s, cues, words.time_s + words.pace_s / 2)
    pace_s = ((ends_s - starts_s) / sizes)[cues]
    places = np.minimum(np.arange(len(cues)) - firsts[cues], sizes[cues] - 1)
    return replace(words, time_s=starts_s[cues] + (places + 0.5) * pace_s, pace_s=pace_s)
