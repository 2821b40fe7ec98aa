"""What an editing program must know of the recording to find a frame in it."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from urllib.parse import quote

from matchreel.errors import InvalidInput
from matchreel.media.probe import MediaInfo, probe
from matchreel.media.source import Source
from matchreel.render.cuts import one_line
from matchreel.render.rates import timecode_rate
from matchreel.transcripts.reading import is_transcript

_DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001))
_TIMECODE = re.compile(r"\d\d:\d\d:\d\d[:;]\d\d")


@dataclass(frozen=True)
class Recording:
    name: str
    url: str
    duration_s: float
    rate: Fraction
    drop_frame: bool
    first_timecode: str
    has_picture: bool
    has_sound: bool


def parse_rate(text: str) -> Fraction:
    """25, 29.97 or 30000/1001."""
    try:
        rate = Fraction(text.strip().replace(",", ".") if len(text) < 20 and "e" not in text.lower() else 0)
    except (ValueError, ZeroDivisionError):
        rate = Fraction(0)
    if not 1 <= rate <= 240:
        raise InvalidInput(f"{text!r} is not a frame rate: give one such as 25, 29.97 or 30000/1001")
    slowed = Fraction(1000 * round(rate), 1001)
    return slowed if abs(rate - slowed) < 0.006 < abs(rate - round(rate)) else rate


def describe_recording(
    source: Source | str | Path | None,
    duration_s: float,
    rate: Fraction | None,
    drop_frame: bool | None,
    link_by_name: bool,
) -> Recording:
    source = Source.from_path(source) if isinstance(source, str | Path) else source
    info = probe(source) if source and not is_transcript(source.name) else None
    name = one_line(source.name) if source and info else "recording"
    rate = rate or timecode_rate(info.video if info else None)
    first = _first_timecode(info) if info else None
    if drop_frame and rate not in _DROP_FRAME_RATES:
        raise InvalidInput(f"drop-frame timecode exists only at 29.97 and 59.94, not at {float(rate):g}")
    if drop_frame is None:
        drop_frame = rate in _DROP_FRAME_RATES and (first is None or ";" in first)
    local = info and source and not source.is_remote
    return Recording(
        name=name,
        url=Path(source.location).as_uri() if source and local and not link_by_name else quote(name),
        duration_s=duration_s,
        rate=rate,
        drop_frame=drop_frame,
        first_timecode=first or "00:00:00:00",
        has_picture=info is None or info.video is not None,
        has_sound=info is None or bool(info.audio),
    )


def _first_timecode(info: MediaInfo) -> str | None:
    tags = (record.get("tags", {}) for record in (info.video or {}, info.container))
    found = (value for record in tags for name, value in record.items() if name.lower() == "timecode")
    return next(filter(_TIMECODE.fullmatch, found), None)
