"""Splits data for training and scoring. A match, or any other group, always stays on one side."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from matchreel.core.series import Mask
from matchreel.datasets.labelled import LabelledRecording
from matchreel.errors import InvalidInput

_LEAST_MATCHES = 3


def deal_folds(groups: Iterable[str], count: int) -> dict[str, int]:
    """Each group's fold. They are dealt out in turn, in the order in which they first come."""
    return {group: place % count for place, group in enumerate(dict.fromkeys(groups))}


def fold_masks(groups: Sequence[str], count: int) -> list[Mask]:
    """For each fold that has any, the rows in it. `groups` names each row's group."""
    fold_of = deal_folds(sorted(set(groups)), count)
    folds = np.array([fold_of[group] for group in groups])
    return [folds == fold for fold in np.unique(folds)]


def choose_held_out(matches: Iterable[str], count: int | None = None, seed: int = 0) -> set[str]:
    """By default a fifth, and none of fewer than three."""
    names = sorted(set(matches))
    if count is None:
        count = max(1, len(names) // 5) if len(names) >= _LEAST_MATCHES else 0
    if count and count >= len(names):
        raise InvalidInput(f"cannot hold out {count} of {len(names)} matches: none would be left to train on")
    return set(random.Random(seed).sample(names, count))


def split(
    recordings: Sequence[LabelledRecording], count: int | None, seed: int
) -> tuple[list[LabelledRecording], list[LabelledRecording]]:
    """Those to train on, and those held out. Without a `count`, the data's own split stands."""
    matches = {one.match for one in recordings}
    held = {one.match for one in recordings if one.split in ("valid", "test")}
    if count is not None or not held or held == matches:
        held = choose_held_out(matches, count, seed)
    return [one for one in recordings if one.match not in held], [
        one for one in recordings if one.match in held
    ]
