"""The networks together: commentary in, a row of curves for each second out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from safetensors.torch import save

from matchreel.core.series import Floats, sigmoid
from matchreel.errors import InvalidInput
from matchreel.models.commentary.network import BIN_S, WORD_WIDTH, Network
from matchreel.models.commentary.words import Words
from matchreel.models.trees import load_arrays

Weights = Mapping[str, torch.Tensor]


@dataclass(frozen=True)
class Ensemble:
    """The networks share one table of word vectors."""

    networks: Sequence[Network]

    @classmethod
    def of(cls, vectors: Floats, weights: Sequence[Weights]) -> Self:
        table = torch.from_numpy(vectors.astype(np.float32))
        networks = [Network(table).eval() for _ in weights]
        for network, own in zip(networks, weights, strict=True):
            network.load_state_dict(own)
        return cls(networks)

    @classmethod
    def from_bytes(cls, content: bytes, vocabulary_size: int) -> Self:
        arrays = load_arrays(content)
        weights: dict[str, dict[str, torch.Tensor]] = {}
        vectors = arrays.pop("vectors", np.zeros(0))
        for key, values in sorted(arrays.items()):
            member, _, name = key.partition(".")
            weights.setdefault(member, {})[name] = torch.from_numpy(values.astype(np.float32))
        damaged = InvalidInput("the model has a damaged part: its commentary networks do not hold together")
        finite = all(np.isfinite(values).all() for values in (vectors, *arrays.values()))
        if not weights or not finite or vectors.shape != (vocabulary_size, WORD_WIDTH):
            raise damaged
        try:
            return cls.of(vectors, list(weights.values()))
        except RuntimeError as error:
            raise damaged from error

    def to_bytes(self) -> bytes:
        weights = {
            f"{member}.{name}": values.half()
            for member, network in enumerate(self.networks)
            for name, values in network.state_dict().items()
        }
        return save(weights | {"vectors": self.networks[0].vectors.half()})

    def curves(self, words: Words, duration_s: float) -> Floats:
        """[second, curve], each from 0 to 1."""
        seconds = math.ceil(duration_s)
        length_s = (seconds // BIN_S + 1) * BIN_S
        inside = [words.excerpt(0, length_s)]
        with torch.inference_mode():
            bins = torch.stack([network(inside, length_s) for network in self.networks]).mean(dim=0)
            log_odds = torch.nn.functional.interpolate(bins.mT, scale_factor=BIN_S, mode="linear")
        return sigmoid(log_odds[0, :, :seconds].T.contiguous().numpy())
