"""The one steady frame rate that stands for a video stream."""

from fractions import Fraction
from typing import Any

_STANDARD = [Fraction(rate) for rate in ("24000/1001", 24, 25, "30000/1001", 30, 50, "60000/1001", 60)]
_DEFAULT_RATE = Fraction(25)


def frame_rate(video: dict[str, Any] | None) -> Fraction:
    """Its own where that is steady and at most 60, or else the nearest standard rate."""
    if video is None:
        return _DEFAULT_RATE
    base, mean = _rate(video, "r_frame_rate"), _rate(video, "avg_frame_rate")
    nearest = min(_STANDARD, key=lambda rate: abs(rate - (mean or base or _DEFAULT_RATE)))
    # Interlaced H.264 gives its field rate as the base rate.
    counts_fields = abs(base - 2 * nearest) < 0.01 and abs(mean - nearest) < 0.02
    return base if 10 <= base <= 60 and not counts_fields else nearest


def shown_rate(video: dict[str, Any] | None) -> Fraction:
    """Each field of an interlaced picture becomes a frame, which keeps play as smooth as it was."""
    rate = frame_rate(video)
    return 2 * rate if video and video.get("field_order") in ("tt", "bb", "tb", "bt") and rate <= 30 else rate


def own_rate(video: dict[str, Any]) -> Fraction:
    """As `frame_rate`, but a steady rate over 60 stands."""
    base, mean = _rate(video, "r_frame_rate"), _rate(video, "avg_frame_rate")
    return base if 60 < base <= 240 and abs(mean - base) < base / 100 else frame_rate(video)


def timecode_rate(video: dict[str, Any] | None) -> Fraction:
    """One that editing programs offer. A multiple or a part of the stream's own keeps cuts on its frames."""
    own = own_rate(video) if video else _DEFAULT_RATE
    offered = [*_STANDARD, Fraction(48), Fraction(48000, 1001)]
    return min(offered, key=lambda rate: (rate % own != 0 and own % rate != 0, abs(rate - own)))


def _rate(video: dict[str, Any], name: str) -> Fraction:
    frames, seconds = map(int, video.get(name, "0/0").split("/"))
    return Fraction(frames, seconds) if seconds else Fraction(0)
