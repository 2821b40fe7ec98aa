"""The multiple-choice knapsack, which chooses both a reel's cuts and their edges."""

from collections.abc import Sequence

import numpy as np

Offer = tuple[int, float]
"""A length and its value."""


def best_offers(
    groups: Sequence[Sequence[Offer]],
    least: int,
    most: int,
    shortfall_cost: float,
    needed: int | None = None,
) -> list[int]:
    """The place of one offer in each group, for the greatest value at a total length of `most` or less.

    A total under `least` costs `shortfall_cost`. The answer may stop at any group after the first `needed`,
    which are all of them by default. The shortest offers of those must fit.
    """
    needed = len(groups) if needed is None else needed
    most = min(most, sum(max(length for length, _ in group) for group in groups))
    value_at = np.full(most + 1, -np.inf)
    value_at[0] = 0
    shortfall = shortfall_cost * (np.arange(most + 1) < least)
    taken = np.zeros((len(groups), most + 1), np.uint16)
    best = (-shortfall[0] if needed == 0 else -np.inf, 0, 0)
    for count, (group, taken_at) in enumerate(zip(groups, taken, strict=True), start=1):
        before, value_at = value_at, np.full(most + 1, -np.inf)
        for place, (length, value) in enumerate(group):
            if length <= most:
                reached = before[: most + 1 - length] + value
                better = reached > value_at[length:]
                np.copyto(value_at[length:], reached, where=better)
                np.copyto(taken_at[length:], place, where=better)
        if count >= needed:
            total = int((value_at - shortfall).argmax())
            best = max(best, (value_at[total] - shortfall[total], count, total))
    value, count, total = best
    if value == -np.inf:
        raise ValueError("the groups that are needed do not fit")
    places = []
    for group, taken_at in zip(reversed(groups[:count]), taken[:count][::-1], strict=True):
        places.append(int(taken_at[total]))
        total -= group[places[-1]][0]
    return places[::-1]
