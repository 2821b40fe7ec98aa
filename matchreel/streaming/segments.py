"""Stores a stream's segments as they arrive, as transport streams on one clock that never runs back."""

import shutil
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ffmpeg
from pydantic import BaseModel

from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.ffmpeg import open_input, run_ffmpeg
from matchreel.media.probe import run_ffprobe
from matchreel.media.source import Source
from matchreel.pipeline.store import Store
from matchreel.settings import get_settings
from matchreel.streaming.clips import QUICK_H264

HEADROOM_S = 10
"""Added to the stored timestamps, since a picture is decoded before it is shown."""
MAX_SEGMENT_BYTES = 200_000_000
_LONGEST_SEGMENT_S = 300
# Timestamps that jump further than these, unannounced, are another clock. A shorter leap is an outage.
_LARGEST_OVERLAP_S, _LONGEST_OUTAGE_S = 1, 60
_APART_S = 10
_CARRIED = {"video": ("h264", "hevc", "mpeg2video"), "audio": ("aac", "mp2", "mp3", "ac3", "eac3")}
_ENCODERS = {"hevc": "libx265", "h264": "libx264"}
_SURVEYED = "packet=stream_index,pts_time,duration_time:stream=index,codec_type,codec_name,width,height"


@dataclass(frozen=True)
class Arrival:
    """A segment as it came: one file, or the picture's and then the sound's."""

    files: tuple[bytes, ...]
    number: int | None = None
    """In its playlist."""
    missing_s: float = 0
    """How much of the stream was lost just before it, as far as its source can tell."""
    starts_over: bool = False
    """Whether its timestamps are known not to follow on."""


class Segment(BaseModel):
    place: int
    start_s: float
    end_s: float
    offset_s: float
    """From the timestamps that it came with to the stream's clock."""
    number: int | None = None
    codecs: dict[str, str]
    """Those of the whole stream, by type."""
    run: int = 0
    """Which run stored it. One that was taken for dead can then overwrite nothing."""

    @property
    def key(self) -> str:
        return f"segments/{self.place:06d}-{self.run}.ts"


@dataclass(frozen=True)
class _Track:
    source: Source
    record: dict[str, Any]
    start_s: float
    end_s: float


class Recorder:
    def __init__(
        self,
        store: Store,
        name: str,
        audio_track: int | None = None,
        stored: Iterable[Segment] = (),
        on_stored: Callable[[Segment], None] = lambda segment: None,
        run: int = 0,
    ) -> None:
        self.store, self.name, self._audio_track, self._on_stored = store, name, audio_track, on_stored
        self.segments, self._run = list(stored), run

    @property
    def until_s(self) -> float:
        return self.segments[-1].end_s if self.segments else 0

    def between(self, start_s: float, end_s: float) -> list[Segment]:
        first = bisect_right(self.segments, start_s, key=lambda segment: segment.end_s)
        return self.segments[first : bisect_left(self.segments, end_s, key=lambda segment: segment.start_s)]

    def join(self, segments: Sequence[Segment], path: Path) -> Source:
        with path.open("wb") as file:
            file.writelines(self.store.get(segment.key) for segment in segments)
        return Source(str(path), self.name)

    def add(self, arrival: Arrival, scratch: Path) -> Segment:
        """Raises UnreadableMedia if nothing of it can be used."""
        folder = scratch / "arrival"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        tracks = self._tracks(arrival, folder)
        lead, last = next(iter(tracks.values())), self.segments[-1] if self.segments else None
        # Bare frames of sound are timed from zero.
        early_s = {kind: lead.start_s - it.start_s for kind, it in tracks.items()}
        early_s = {
            kind: by_s if abs(by_s) > _APART_S or (by_s and _is_bare(tracks[kind])) else 0
            for kind, by_s in early_s.items()
        }
        start_s = min(track.start_s + early_s[kind] for kind, track in tracks.items())
        offset_s = self.until_s + arrival.missing_s * bool(last) - start_s
        if last and not arrival.starts_over:
            leap_s = lead.start_s + last.offset_s - last.end_s
            if -_LARGEST_OVERLAP_S < leap_s < _LONGEST_OUTAGE_S + arrival.missing_s:
                offset_s = last.offset_s
        segment = Segment(
            place=len(self.segments),
            start_s=round(max(start_s + offset_s, last.start_s if last else 0), 6),
            end_s=round(max(lead.end_s + offset_s, self.until_s), 6),
            offset_s=round(offset_s, 6),
            number=arrival.number,
            run=self._run,
            codecs=(_codecs(tracks) | last.codecs) if last else _codecs(tracks),
        )
        self.store.put(segment.key, _remuxed(tracks, segment, early_s))
        self._on_stored(segment)
        self.segments.append(segment)
        return segment

    def _tracks(self, arrival: Arrival, folder: Path) -> dict[str, _Track]:
        """The picture, if there is one, and then the sound."""
        found: dict[str, list[_Track]] = {"video": [], "audio": []}
        for place, content in enumerate(arrival.files):
            (path := folder / str(place)).write_bytes(content)
            found["audio"].clear()  # A sound that lies apart replaces the picture's own.
            for track in _survey(Source(str(path), self.name)):
                found.get(track.record.get("codec_type", ""), []).append(track)
        if self._audio_track and self._audio_track >= (count := len(found["audio"])) and not self.segments:
            raise InvalidInput(f"no audio track {self._audio_track}: the stream has {count}, counted from 0")
        found["audio"] = found["audio"][self._audio_track or 0 :] or found["audio"]
        tracks = {kind: own[0] for kind, own in found.items() if own}
        if not tracks or any(it.end_s - it.start_s > _LONGEST_SEGMENT_S for it in tracks.values()):
            raise UnreadableMedia(f"a segment of {self.name} has no sound or picture with usable times")
        picture, limit = tracks["video"].record if "video" in tracks else {}, get_settings().max_pixels
        if picture.get("width", 0) * picture.get("height", 0) > limit:
            raise LimitExceeded(f"{self.name} is over the limit of {limit:,} pixels")
        return tracks


def _is_bare(track: _Track) -> bool:
    return track.source.read(3).startswith((b"ID3", b"\xff", b"\x0b\x77"))


def _survey(source: Source) -> list[_Track]:
    report, tracks = run_ffprobe(source, "-show_entries", _SURVEYED), []
    for record in report.get("streams", []):
        own = [it for it in report.get("packets", []) if it["stream_index"] == record["index"]]
        times = [(float(it["pts_time"]), float(it.get("duration_time", 0))) for it in own if "pts_time" in it]
        if times and record.get("width") != 0 and record.get("codec_name") not in (None, "mjpeg", "png"):
            (first_s, _), (last_s, lasts_s) = min(times), max(times)
            end_s = last_s + (lasts_s or (last_s - first_s) / max(len(times) - 1, 1))
            tracks.append(_Track(source, record, first_s, end_s))
    return tracks


def _codecs(tracks: dict[str, _Track]) -> dict[str, str]:
    names = {kind: track.record["codec_name"] for kind, track in tracks.items()}
    return {kind: name if name in _CARRIED[kind] else _CARRIED[kind][0] for kind, name in names.items()}


def _remuxed(tracks: dict[str, _Track], segment: Segment, early_s: dict[str, float]) -> bytes:
    """An advert in another codec is encoded, so that all the segments end to end are one file."""
    options: dict[str, Any] = {"mpegts_copyts": 1, "mpegts_flags": "initial_discontinuity", "vsync": "vfr"}
    streams = []
    for kind, track in tracks.items():
        by_s = f"{segment.offset_s + early_s[kind] + HEADROOM_S:.6f}"
        streams.append(open_input(track.source, itsoffset=by_s, copyts=None)[str(track.record["index"])])
        codec = segment.codecs[kind]
        if track.record["codec_name"] == codec:
            options[f"c:{kind[0]}"] = "copy"
        else:
            options |= (QUICK_H264 if kind == "video" else {}) | {f"c:{kind[0]}": _ENCODERS.get(codec, codec)}
    if "video" not in tracks:
        options["streamid"] = "0:257"  # The packet id that the sound has beside a picture.
    return run_ffmpeg(
        ffmpeg.output(*streams, "pipe:", format="mpegts", **options), next(iter(tracks.values())).source
    )
