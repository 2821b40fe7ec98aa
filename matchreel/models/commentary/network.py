"""A convolutional network that reads timed words and gives a curve for each kind of event."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from matchreel.models.commentary.curves import CURVES
from matchreel.models.commentary.words import MANNERS, Words

BIN_S = 2
WORD_WIDTH = 192
_WIDTH = 96
# Together they look a little over two minutes each way.
_DILATIONS = (1, 2, 4, 8, 16, 32, 3, 1)
# The convolution library compiles a kernel for each new shape, so token counts are rounded up to this.
# Under it, as in a stream's last minutes, a plain product is quicker.
_TOKEN_STEP = 512
# A token takes 2 kB while its phrases are read.
_TOKENS_AT_ONCE = 50_000
_PHRASE_REACH = 3


class _Convolution(nn.Linear):
    """Three taps along the middle axis of [batch, time, channels].

    On a CPU this layout is much faster than Conv1d's, and the optimiser wants the weights as a matrix.
    """

    def __init__(self, inputs: int, width: int, dilation: int) -> None:
        super().__init__(3 * inputs, width)
        self.dilation = dilation

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if rows.shape[1] < _TOKEN_STEP and not self.training:
            padded, reach = functional.pad(rows, (0, 0, self.dilation, self.dilation)), 2 * self.dilation
            return super().forward(torch.cat([padded[:, :-reach], rows, padded[:, reach:]], dim=2))
        kernel = self.weight.view(self.out_features, 1, 3, -1).permute(0, 3, 1, 2)
        image = rows.unsqueeze(1).permute(0, 3, 1, 2)
        image = functional.conv2d(image, kernel, self.bias, 1, (0, self.dilation), (1, self.dilation))
        return image.permute(0, 2, 3, 1).squeeze(1)


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.look = _Convolution(width, width, dilation)
        self.mix = nn.Linear(width, width)

    def forward(self, bins: torch.Tensor) -> torch.Tensor:
        return bins + self.mix(_drop_channels(self.look(self.norm(bins)).relu(), self.training))


class Network(nn.Module):
    """Phrases are read word by word, summed into bins of time, then read in their context."""

    def __init__(self, vectors: torch.Tensor, curves: int = CURVES) -> None:
        super().__init__()
        # Never trained: with vectors of its own, a network learns its matches by heart from their rare words.
        self.vectors = vectors
        self.manner = nn.Embedding(MANNERS, _WIDTH)
        self.short_phrases = _Convolution(WORD_WIDTH, _WIDTH, 1)
        self.long_phrases = _Convolution(_WIDTH, _WIDTH, 2)
        self.gather = nn.Linear(BIN_S * _WIDTH, _WIDTH)
        self.context = nn.Sequential(*(_Block(_WIDTH, it) for it in _DILATIONS), nn.LayerNorm(_WIDTH))
        self.curves = nn.Linear(_WIDTH, curves)
        nn.init.zeros_(self.manner.weight)

    def forward(self, excerpts: Sequence[Words], length_s: int) -> torch.Tensor:
        """Log-odds as [excerpt, bin, curve]. `length_s` is a multiple of BIN_S, and past every word."""
        places = [words.time_s.astype(np.int64) + row * length_s for row, words in enumerate(excerpts)]
        columns = [words.ids for words in excerpts], [words.manner() for words in excerpts], places
        tokens = torch.from_numpy(np.stack([np.concatenate(column) for column in columns]))
        ids, manner, seconds = tokens.to(self.vectors.device, non_blocking=True)
        sums = torch.zeros(len(excerpts) * length_s, self.gather.out_features, device=ids.device)
        for first in range(0, max(len(ids), 1), _TOKENS_AT_ONCE):
            last, before = first + _TOKENS_AT_ONCE, min(first, _PHRASE_REACH)
            around = slice(first - before, last + _PHRASE_REACH)
            phrases = self._phrases(ids[around], manner[around])
            sums.index_add_(0, seconds[first:last], phrases[before:][:_TOKENS_AT_ONCE])
        # A flood of words in one second, as in a transcriber's loop, must not drown its neighbours.
        said = sums.new_ones(len(sums)).index_add_(0, seconds, sums.new_ones(len(seconds)))
        sums = sums * said[:, None].rsqrt()
        bins = _drop_channels(sums.view(len(excerpts), length_s // BIN_S, -1), self.training)
        return self.curves(self.context(self.gather(bins))).float()

    def _phrases(self, ids: torch.Tensor, manner: torch.Tensor) -> torch.Tensor:
        is_short = len(ids) + _PHRASE_REACH < _TOKEN_STEP and not self.training
        padding = (0, _PHRASE_REACH + (0 if is_short else _TOKEN_STEP - len(ids) % _TOKEN_STEP))
        short = self.short_phrases(functional.embedding(functional.pad(ids, padding), self.vectors)[None])
        short = short + self.manner(functional.pad(manner, padding)).to(short.dtype)
        return (short + self.long_phrases(short.relu())).relu()[0, : len(ids)].float()


def _drop_channels(bins: torch.Tensor, training: bool) -> torch.Tensor:
    """Dropout with one mask for all of an excerpt's bins: drawing one per bin costs as much as the layer."""
    return bins * functional.dropout(torch.ones_like(bins[:, :1]), 0.1) if training else bins
