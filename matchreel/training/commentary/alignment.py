"""Learns what another language's words mean from commentary and its English translation.

Each word then takes the vectors of the English words that stand for it, so all that the networks learn in
one language holds in the others.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from matchreel.models.commentary.words import Ints, Words

# Two transcripts of one match time the same words some seconds apart.
_TOKENS_AROUND = 12
_SPREAD_S = 3
_ROUNDS = 6
_UNSAID = 1e-3


def translation_shares(pairs: Sequence[tuple[Words, Words]], size: int) -> sparse.csr_matrix:
    """[word, English word], with rows that sum to 1 or 0. Each pair is a transcript and its translation.

    IBM's first alignment model, with nearness in time in place of sentences.
    """
    keys, nearness = (
        np.concatenate(it) for it in zip(*(_neighbours(*it, size) for it in pairs), strict=True)
    )
    links, link_of = np.unique(keys, return_inverse=True)
    word, english = np.divmod(links, size)
    chance = np.ones(len(links), np.float32)
    for _ in range(_ROUNDS):
        blame = nearness * chance[link_of]
        blame /= blame.sum(axis=1, keepdims=True) + _UNSAID
        counts = np.bincount(link_of.ravel(), blame.ravel()) + 1e-12
        # Smoothed, or a rare word would explain whatever was said near it.
        chance = (counts / (np.bincount(word, counts)[word] + 10)).astype(np.float32)
    # "The" is said near everything: a link counts for more where the English word has few others.
    strength = counts**1.5 * (counts / np.bincount(english, counts)[english]) ** 0.3
    return sparse.csr_matrix((strength / np.bincount(word, strength)[word], (word, english)), (size, size))


def _neighbours(original: Words, english: Words, size: int) -> tuple[Ints, np.ndarray]:
    """For each English token, its links to the original's tokens around it, and how near those are."""
    original = original.take(np.argsort(original.time_s, kind="stable"))
    around = original.time_s.searchsorted(english.time_s)[:, None] + np.arange(
        -_TOKENS_AROUND, _TOKENS_AROUND
    )
    around = around.clip(0, len(original.ids) - 1)
    nearness = np.exp(-np.abs(original.time_s[around] - english.time_s[:, None]) / _SPREAD_S)
    return original.ids[around] * size + english.ids[:, None], nearness.astype(np.float32)
