from collections.abc import Sequence

import numpy as np

Offer = tuple[int, float]
"""A length and its value."""


def best_offers(
    groups: Sequence[Sequence[Offer]], least: int, most: int, shortfall_cost: float
) -> list[int] | None:
    """The place of one offer in each group, for the greatest value at a total length of `most` or less.

    A total under `least` costs `shortfall_cost`. None if nothing fits.
    """
    most = min(most, sum(max(length for length, _ in group) for group in groups))
    value_at = np.full(most + 1, -np.inf)
    value_at[0] = 0
    taken = np.zeros((len(groups), most + 1), np.uint16)
    for group, taken_at in zip(groups, taken, strict=True):
        before, value_at = value_at, np.full(most + 1, -np.inf)
        for place, (length, value) in enumerate(group):
            if length <= most:
                reached = before[: most + 1 - length] + value
                better = reached > value_at[length:]
                np.copyto(value_at[length:], reached, where=better)
                np.copyto(taken_at[length:], place, where=better)
    value_at[:least] -= shortfall_cost
    total = int(value_at.argmax())
    if value_at[total] == -np.inf:
        return None
    places = []
    for group, taken_at in zip(reversed(groups), taken[::-1], strict=True):
        places.append(int(taken_at[total]))
        total -= group[places[-1]][0]
    return places[::-1]
