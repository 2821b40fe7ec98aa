"""Callbacks for long work. An exception from one stops the work, ffmpeg included."""

from collections.abc import Callable

OnProgress = Callable[[float], None]
"""Told the share that is done."""
OnTask = Callable[[str, float], None]
"""Told a part of the work by name, and the share of it that is done."""


def ignore_progress(*_: object) -> None:
    pass
