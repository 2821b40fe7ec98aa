"""Gradient-boosted trees as plain arrays.

scikit-learn fits them. Stored this way they open under any later release, run no code when loaded,
and predict with NumPy alone.
"""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from matchreel.core.series import Floats, sigmoid
from matchreel.errors import InvalidInput

_MAX_TREES = 20_000
_MAX_OUTPUTS = 100
_MAX_DEPTH = 64
_CELLS_AT_ONCE = 200_000


def load_arrays(content: bytes) -> dict[str, NDArray[Any]]:
    try:
        return load(content)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InvalidInput(f"the model has a damaged part: {error}") from error


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. A leaf is its own child."""

    roots: NDArray[np.int32]
    """[rounds, outputs]"""
    children: NDArray[np.int32]
    """[nodes, 2]: where to go at or under the threshold, and over it."""
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    missing_goes_right: NDArray[np.bool_]
    value: NDArray[np.float32]
    baseline: NDArray[np.float64]

    @classmethod
    def from_fitted(cls, model: Any) -> Self:
        """From a HistGradientBoostingClassifier or Regressor that has no categorical features."""
        trees = [predictor.nodes for one_round in model._predictors for predictor in one_round]
        sizes = [len(tree) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        nodes = np.concatenate(trees)
        leaf = nodes["is_leaf"].astype(bool)
        children = np.stack([nodes["left"], nodes["right"]], axis=1) + np.repeat(roots, sizes)[:, None]
        children[leaf] = np.flatnonzero(leaf)[:, None]
        return cls(
            roots=roots.reshape(len(model._predictors), -1).astype(np.int32),
            children=children.astype(np.int32),
            feature=np.where(leaf, 0, nodes["feature_idx"]).astype(np.int32),
            threshold=nodes["num_threshold"].astype(np.float64),
            missing_goes_right=nodes["missing_go_to_left"] == 0,
            value=nodes["value"].astype(np.float32),
            baseline=np.ravel(model._baseline_prediction).astype(np.float64),
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            trees = cls(**load_arrays(content))
        except TypeError as error:
            raise InvalidInput("the model has a damaged part: it does not hold trees") from error
        if not trees._is_sound():
            raise InvalidInput("the model has a damaged part: its trees do not hold together")
        return trees

    def to_bytes(self) -> bytes:
        return save(asdict(self))

    def raw(self, features: Floats) -> Floats:
        """[rows, outputs], as scikit-learn's decision function. NaN stands for a missing feature."""
        if features.shape[1] <= self.feature.max():
            raise InvalidInput("the model has a damaged part: its trees ask for features that do not exist")
        step = max(1, _CELLS_AT_ONCE // self.roots.size)
        sums = [self._sum_leaves(features[row : row + step]) for row in range(0, len(features), step)]
        return np.concatenate([np.zeros((0, len(self.baseline))), *sums]) + self.baseline

    def probability(self, features: Floats) -> Floats:
        """[rows], of a two-class model."""
        return sigmoid(self.raw(features)[:, 0])

    def _sum_leaves(self, features: Floats) -> Floats:
        cells = np.ravel(features)
        row_starts = np.arange(len(features))[:, None] * features.shape[1]
        node = np.tile(self.roots.ravel().astype(np.intp), (len(features), 1))
        children = self.children.ravel().astype(np.intp)
        any_missing = np.isnan(cells).any()
        for _ in range(_MAX_DEPTH):
            seen = cells[row_starts + self.feature[node]]
            right = seen > self.threshold[node]
            if any_missing:
                right |= np.isnan(seen) & self.missing_goes_right[node]
            node, before = children[2 * node + right], node
            if np.array_equal(node, before):
                break
        return self.value[node].reshape(len(features), *self.roots.shape).sum(axis=1, dtype=np.float64)

    def _is_sound(self) -> bool:
        count = self.value.size
        per_node = (self.feature, self.threshold, self.missing_goes_right, self.value)
        return bool(
            all(column.shape == (count,) for column in per_node)
            and self.children.shape == (count, 2)
            and self.roots.ndim == 2
            and 0 < self.roots.size <= _MAX_TREES
            and self.roots.shape[1] <= _MAX_OUTPUTS
            and self.baseline.shape == self.roots.shape[1:]
            and self.missing_goes_right.dtype == bool
            and all(index.dtype == np.int32 for index in (self.roots, self.children, self.feature))
            and all(index.min(initial=0) >= 0 for index in (self.roots, self.children, self.feature))
            and all(index.max(initial=0) < count for index in (self.roots, self.children))
            and np.isfinite(self.value).all()
            and np.isfinite(self.baseline).all()
        )
