"""Short pieces of sound and picture with one label each, which the audio and video models learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats


@dataclass(frozen=True)
class Example:
    highlight: bool
    group: str
    """A sport, a match or a range of numbers. It stays on one side of any split."""
    sound: Floats | None = None
    """Levelled, at least 5 s long."""
    frames: NDArray[np.uint8] | None = None
    """Grey, one a second."""
    level_db: float = np.nan
    """Its loudest 5 s before levelling, as the loudness signal measures them."""


def labels_of(examples: Sequence[Example]) -> NDArray[np.bool_]:
    return np.array([example.highlight for example in examples], bool)


def groups_of(examples: Sequence[Example]) -> NDArray[np.str_]:
    return np.array([example.group for example in examples])


def balancing_weights(examples: Sequence[Example]) -> Floats:
    """Both classes weigh the same within each group, so that telling the groups apart earns nothing."""
    labels, groups = labels_of(examples), groups_of(examples)
    weights = np.zeros(len(examples))
    for group in np.unique(groups):
        members = groups == group
        for label in np.unique(labels[members]):
            alike = members & (labels == label)
            weights[alike] = np.sqrt(members.sum()) / alike.sum()
    return weights / weights.mean()
