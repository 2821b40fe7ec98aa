"""Follows a transport stream whose picture and sound move to new packet ids, as after an advert break."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

from matchreel.media.streams import Stream, start_s

Report = dict[str, Any]

MERGING = {"merge_pmt_versions": 1}
"""ffmpeg then gives new packet ids to the old streams, by their order alone, even if the codec differs."""
_GLANCE = {"analyzeduration": 1_000_000, "probesize": 5_000_000}
_LATE_S = 2
# Up to these, the first report has seen all of the file.
_SEEN_S, _SEEN_BYTES = 100, 100_000_000


def merged_report(report: Report, report_with: Callable[[dict[str, Any]], Report]) -> Report | None:
    """The file as it reads with MERGING, if it needs that and can take it."""
    streams, container = _played(report), report["format"]
    ids = {stream["id"] for stream in streams}
    size, in_the_middle = int(container.get("size", 0)), []
    if size > _SEEN_BYTES or float(container.get("duration", 0)) > _SEEN_S:
        middle = report_with({"skip_initial_bytes": size // 2, **_GLANCE})
        in_the_middle = [stream for stream in _played(middle) if stream["id"] not in ids]
    pictures = sum(stream["codec_type"] == "video" for stream in streams)
    throughout = (
        "duration" in stream and not _is_unread(stream) and start_s(stream) < start_s(container) + _LATE_S
        for stream in streams
    )
    if all(throughout) and pictures <= len(report.get("programs", [])) and not in_the_middle:
        return None
    merged = report_with(MERGING)
    kept = {stream["id"]: stream for stream in _played(merged)}
    moved = [stream for stream in streams + in_the_middle if stream["id"] not in kept]
    types = {stream["codec_type"] for stream in moved}
    # A sound track that is added beside the others replaces none, and so makes none last longer.
    replaces = "video" in types or any(
        kept[it["id"]].get("duration") != it.get("duration") for it in streams if it["id"] in kept
    )
    before = [stream for stream in kept.values() if stream["codec_type"] in types]
    alike = all(_codec(new) == _codec(old) for new, old in zip(moved, cycle(before)))
    return merged if moved and replaces and alike else None


def ends_unread(report: Report, report_with: Callable[[dict[str, Any]], Report]) -> bool:
    """Whether the file ends in a picture or sound that began too late for ffmpeg to open it."""
    unread = {stream["id"] for stream in _played(report) if _is_unread(stream)}
    if not unread:
        return False
    last_bytes = min(_GLANCE["probesize"], int(report["format"].get("size", 0)) // 20)
    tail = report_with({"skip_initial_bytes": int(report["format"].get("size", 0)) - last_bytes, **_GLANCE})
    ending = [stream for stream in _played(tail) if not _is_unread(stream)]
    read = {stream["codec_type"] for stream in ending if stream["id"] not in unread}
    return any(stream["codec_type"] not in read for stream in ending)


def _is_unread(stream: Stream) -> bool:
    """Listed, but with no packet in the part of the file that ffmpeg looks at when it opens it."""
    return 0 in (stream.get("width"), stream.get("channels"))


def _played(report: Report) -> list[Stream]:
    return [it for it in report.get("streams", []) if it.get("codec_type") in ("video", "audio")]


def _codec(stream: Stream) -> str:
    """Until it has seen a packet, ffprobe calls all MPEG audio mp3."""
    return stream.get("codec_name", "").replace("mp2", "mp3")
