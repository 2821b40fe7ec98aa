"""The 5 s windows that the sound and picture models judge."""

import math

WINDOW_S = 5
QUIET_DB = -65.0
"""Levelled sound under this counts as silence."""


def window_starts(duration_s: float, hop_s: int) -> list[int]:
    """On the recording's own grid, whatever the chunks. The last window ends with the recording."""
    last = max(0, math.ceil(duration_s) - WINDOW_S)
    return [*range(0, last, hop_s), last]
