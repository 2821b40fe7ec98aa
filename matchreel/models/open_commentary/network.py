"""A shallow network: it spots phrases, and weighs them by how long before or after a moment they come.

A deeper one learns the made-up matches better, and real commentary worse.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from matchreel.core.series import Floats, runs, sigmoid
from matchreel.models.commentary.network import BIN_S
from matchreel.models.commentary.words import MANNERS, Words

WORD_WIDTH, _WIDTH = 48, 32
_NEAR_BINS, _FAR_STEPS, _BINS_IN_A_STEP = 6, 8, 4
SCORELINE = "1-0"
"""The entry that all scorelines share."""
_LONGEST_LOOP, _LEAST_REPEAT = 24, 6
# A cry of "goal" is repeated in earnest.
_CRY_TOKENS = 4


class Network(nn.Module):
    def __init__(self, words: int, curves: int) -> None:
        super().__init__()
        self.vectors = nn.Embedding(words, WORD_WIDTH)
        self.manner = nn.Embedding(MANNERS, _WIDTH)
        self.phrases = nn.Linear(3 * WORD_WIDTH, _WIDTH)
        self.near = nn.Conv1d(_WIDTH, _WIDTH, 2 * _NEAR_BINS + 1, padding=_NEAR_BINS)
        self.far = nn.Conv1d(_WIDTH, _WIDTH, 2 * _FAR_STEPS + 1, padding=_FAR_STEPS)
        self.curves = nn.Linear(_WIDTH, curves)
        self.direct = nn.Linear(_WIDTH, curves, bias=False)
        nn.init.zeros_(self.manner.weight)
        nn.init.constant_(self.phrases.bias, -0.1)

    def forward(self, excerpts: Sequence[Words], length_s: int, vectors: torch.Tensor) -> torch.Tensor:
        """Log-odds as [excerpt, bin, curve]. `length_s` is a multiple of BIN_S, and past every word."""
        bins = length_s // BIN_S
        places = [(it.time_s // BIN_S).astype(np.int64) + row * bins for row, it in enumerate(excerpts)]
        columns = [it.ids for it in excerpts], [it.manner() for it in excerpts], places
        ids, manner, place = (torch.from_numpy(np.concatenate(column)) for column in columns)
        rows = functional.embedding(functional.pad(ids, (1, 1)), vectors)
        phrases = self.phrases(torch.cat([rows[:-2], rows[1:-1], rows[2:]], dim=1)) + self.manner(manner)
        sums = torch.zeros(len(excerpts) * bins, _WIDTH).index_add_(0, place, phrases.relu())
        said = functional.dropout1d(sums.log1p().view(len(excerpts), bins, -1).mT, 0.1, self.training)
        steps = functional.avg_pool1d(functional.pad(said, (0, -bins % _BINS_IN_A_STEP)), _BINS_IN_A_STEP)
        far = functional.interpolate(self.far(steps), scale_factor=_BINS_IN_A_STEP, mode="linear")
        context = (self.near(said) + far[..., :bins]).mT
        return self.curves(context.relu()) + self.direct(context)


def read(networks: Sequence[Network], words: Words, duration_s: float) -> Floats:
    """Their vote as [second, curve], each from 0 to 1."""
    seconds = math.ceil(duration_s)
    with torch.inference_mode():
        votes = [it([words], (seconds // BIN_S + 1) * BIN_S, it.vectors.weight) for it in networks]
        log_odds = functional.interpolate(
            torch.stack(votes).mean(dim=0).mT, scale_factor=BIN_S, mode="linear"
        )
    return sigmoid(log_odds[0, :, :seconds].T.double().numpy())


def without_manner(words: Words, scoreline: int) -> Words:
    """Made-up speech teaches nothing true of pace or repetition, save that a new scoreline is news."""
    recency_s = np.where(words.ids == scoreline, words.recency_s, np.inf)
    return replace(words, pace_s=np.zeros(len(recency_s)), recency_s=recency_s)


def without_loops(words: Words) -> Words:
    """Whisper can write one line again and again, and each would count anew."""
    kept = np.ones(len(words.ids), bool)
    for lag in range(1, min(_LONGEST_LOOP + 1, len(kept))):
        for first, last in runs(words.ids[lag:] == words.ids[:-lag]):
            if last - first >= max(lag, _LEAST_REPEAT):
                kept[lag + first + _CRY_TOKENS * (lag < _CRY_TOKENS) : lag + last] = False
    return words.take(kept)
