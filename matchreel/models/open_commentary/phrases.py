"""Counted phrases: how much likelier the words around a second are if an event happened then.

A network settles for the few clues that suffice in made-up matches. Counting gives every phrase a say.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats, Mask, stretches
from matchreel.models.commentary.words import Ints, Words
from matchreel.models.open_commentary.manifest import Span

STEP = 0.05
"""Log-ratios are stored as whole numbers of this."""
# A word, a pair, a triple, and a pair with a gap. They overlap, so each counts for less than it says.
_WEIGHTS = np.array([0.45, 0.45, 0.3, 0.3])
# The share of an event's words that are put as the script puts them. The rest are like any other talk.
_AS_SCRIPTED = 0.2
_MOST_FOR_A_WORD = 1.5
_ECHO_S = 60
_NEWS_S = 1500
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Phrases:
    """Those of one sport in one language."""

    spans: list[Span]
    keys: Ints
    """In order."""
    log_ratios: Ints
    """[phrase, span]"""

    def evidence(self, words: Words, scoreline: int, seconds: int) -> dict[str, Floats]:
        """By event: log-odds for each second."""
        keys = keys_of(words, scoreline)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        weights = STEP * _WEIGHTS[:, None] * (self.keys[places] == keys)
        ratios = np.exp(np.einsum("kw,kws->sw", weights, self.log_ratios[places]))
        by_word = np.log1p(_AS_SCRIPTED * (ratios - 1)).clip(max=_MOST_FOR_A_WORD)
        by_word *= ~_is_echo(keys[1], words.time_s)
        found: dict[str, Floats] = {}
        for (event, from_s, until_s, weight), odds in zip(self.spans, by_word, strict=True):
            by_second = np.bincount(words.time_s.astype(int), odds, seconds)
            within = stretches(by_second, from_s, until_s - 1, outside=0).sum(axis=1)
            found[event] = found.get(event, 0) + weight * within
        return found


def keys_of(words: Words, scoreline: int) -> NDArray[np.uint32]:
    """[kind, word]: hashes of the phrases that end at each word. A new scoreline is a word of its own."""
    is_news = (words.ids == scoreline) & (words.recency_s > _NEWS_S)
    ids = np.r_[2, 2, np.where(is_news, 1, words.ids + 2)].astype(np.uint64)
    word, last, second_last = ids[2:], ids[1:-1] << 20, ids[:-2] << 40
    packed = np.stack([word, word | last, word | last | second_last, word | second_last])
    return (packed * _GOLDEN >> 32).astype(np.uint32)


def _is_echo(keys: Ints, times_s: Floats) -> Mask:
    """What was just said is no more proof for being said again, least of all by a transcriber in a loop."""
    order, echoes = np.lexsort((times_s, keys)), np.zeros(len(keys), bool)
    echoes[order[1:]] = (np.diff(keys[order]) == 0) & (np.diff(times_s[order]) < _ECHO_S)
    return echoes
