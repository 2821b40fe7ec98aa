"""What a file's header says that it holds."""

import json
import re
from fractions import Fraction
from functools import partial
from typing import Any

from pydantic import BaseModel

from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.ffmpeg import guards, running
from matchreel.media.source import Source
from matchreel.media.streams import (
    Stream,
    choose_pictures,
    choose_tracks,
    has_decoder,
    has_sound,
    start_s,
    tag,
)
from matchreel.media.transport import MERGING, ends_unread, merged_report
from matchreel.settings import get_settings

_PROBE_TIMEOUT_S = 120
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
# Programs that write to a pipe put a size of 2 or 4 GB, or just under, for one that they do not know.
_UNKNOWN_RIFF_BYTES = 0x7FFF0000
_MOST_TAG_BYTES = 65_536
_TIMECODE = re.compile(r"\d\d:\d\d:\d\d[:;.]\d{2,3}")


class MediaInfo(BaseModel):
    """ffprobe's own records for the container, the picture and the audio tracks."""

    container: dict[str, Any]
    video: dict[str, Any] | None
    audio: list[dict[str, Any]]
    other_pictures: list[Stream] = []
    """Shown before or after `video`, in another codec or another programme."""
    timecode: str | None = None
    """The label of the first frame."""
    timecode_base: int | None = None
    """Its frames to the second, where its track gives them. They can be half the picture's."""
    merges_streams: bool = False
    """Whether a transport stream's picture or sound moves to new packet ids."""
    ends_unread: bool = False
    """Whether it goes on, to its end, in another codec, which cannot be read together with its first."""
    riff_bytes: int | None = None
    """The size that a WAV or AVI file gives for itself, which ffprobe does not report."""

    @property
    def claimed_duration_s(self) -> float | None:
        """Headers lie: only decoding gives the true length."""
        if "duration" not in self.container:
            return None
        duration_s, origin_s = float(self.container["duration"]), float(self.container.get("start_time", 0))
        if self.riff_bytes and 0 < self._bytes < self.riff_bytes < _UNKNOWN_RIFF_BYTES:
            return duration_s * self.riff_bytes / self._bytes  # ffprobe has shortened it to fit the file.
        # These count from zero, even in a piece of a stream that starts later.
        if self.container["format_name"].startswith(("mov", "matroska")) and 1 < origin_s < duration_s:
            return duration_s - origin_s
        return duration_s

    @property
    def reading_options(self) -> dict[str, Any]:
        """What ffmpeg must be told, or it would stop before the end."""
        if self.merges_streams:
            return dict(MERGING)
        # A recorder that dies leaves a WAV file's last written size.
        understated = self.riff_bytes and self._bytes > self.riff_bytes + _MOST_TAG_BYTES
        return {"ignore_length": 1} if understated and self.container["format_name"] == "wav" else {}

    @property
    def ends_mid_packet(self) -> bool:
        """The only sign that a transport stream, which has no header, was cut short."""
        is_stream = self.container["format_name"] == "mpegts"
        return is_stream and all(self._bytes % size for size in _TRANSPORT_PACKET_BYTES)

    @property
    def _bytes(self) -> int:
        return int(self.container.get("size", 0))

    def lateness_s(self, streams: list[dict[str, Any]]) -> float:
        """What to add to ffmpeg's times when it reads only these streams.

        In a transport stream it counts from the earliest stream in use, not from the start of the file,
        so sound that starts late would come out early.
        """
        starts = [float(stream["start_time"]) for stream in streams if "start_time" in stream]
        if self.container["format_name"] not in ("mpegts", "mpeg") or not starts:
            return 0
        return max(0, min(starts) - float(self.container["start_time"]))

    def picture_at(self, time_s: float) -> Stream:
        """The stream that a player shows then."""
        assert self.video
        pictures = sorted([self.video, *self.other_pictures], key=start_s)
        begun = [picture for picture in pictures if start_s(picture) <= start_s(self.container) + time_s]
        return (begun or pictures[:1])[-1]

    def tracks_to_hear(self, audio_track: int | None) -> list[Stream]:
        """The track asked for, or else the main one with those that belong with it."""
        if audio_track is not None and audio_track >= len(self.audio):
            raise InvalidInput(
                f"no audio track {audio_track}: the file has {len(self.audio)}, counted from 0"
            )
        wanted = list(filter(has_sound, self.audio if audio_track is None else [self.audio[audio_track]]))
        if playable := list(filter(has_decoder, wanted)):
            return choose_tracks(playable, self.video, self.container["format_name"])
        if wanted:
            codec = wanted[0].get("codec_name") or wanted[0].get("codec_tag_string")
            raise UnreadableMedia(f"this ffmpeg has no decoder for the recording's sound, which is {codec}")
        return []


def _riff_bytes(source: Source, format_name: str) -> int | None:
    opening = source.read(8) if format_name in ("wav", "avi") else b""
    return int.from_bytes(opening[4:], "little") + 8 if opening.startswith(b"RIFF") else None


def as_arguments(options: dict[str, Any]) -> list[str]:
    return [part for name, value in options.items() for part in (f"-{name}", str(value))]


def ffprobe_command(source: Source, *arguments: str) -> list[str]:
    return ["ffprobe", "-v", "error", *as_arguments(guards(source)), *arguments, source.location]


def run_ffprobe(source: Source, *arguments: str) -> dict[str, Any]:
    ffprobe = ffprobe_command(source, "-of", "json", *arguments)
    with running(ffprobe, source, timeout_s=_PROBE_TIMEOUT_S) as run:
        report = run.stdout.read()
    return json.loads(report.decode(errors="replace"))


def _report(source: Source, options: dict[str, Any]) -> dict[str, Any]:
    shown = ("-show_format", "-show_streams", "-show_entries", "program=program_id:program_stream=index")
    report = run_ffprobe(source, *as_arguments(options), *shown)
    report["format"].pop("filename")  # It may be the relay's address.
    for programme in report.get("programs", []):
        for member in programme.get("streams", []):
            report["streams"][member["index"]].setdefault("programmes", []).append(programme["program_id"])
    return report


def _timecode(report: dict[str, Any], video: Stream | None) -> str | None:
    """Cameras keep it with the picture, in the header, or on a data track of their own."""
    labels = (tag(record, "timecode") for record in (video or {}, report["format"], *report["streams"]))
    return next(filter(_TIMECODE.fullmatch, labels), None)


def _timecode_base(streams: list[Stream]) -> int | None:
    rates = (it.get("avg_frame_rate", "0/0") for it in streams if it.get("codec_tag_string") == "tmcd")
    return next((round(Fraction(rate)) for rate in rates if not rate.endswith("/0")), None)


def _glance(source: Source, options: dict[str, Any]) -> dict[str, Any]:
    """A stretch inside a file may be damaged, or too short to hold a stream's tables."""
    try:
        return _report(source, options)
    except UnreadableMedia:
        return {}


def probe(source: Source, audio_track: int | None = None) -> MediaInfo:
    """Of several programmes, the one with `audio_track` gives the picture."""
    report = _report(source, {})
    is_transport = report["format"]["format_name"] == "mpegts"
    merged = merged_report(report, partial(_glance, source)) if is_transport else None
    report = merged or report
    streams = report["streams"]
    audio = [stream for stream in streams if stream.get("codec_type") == "audio"]
    asked = next((track for place, track in enumerate(audio) if place == audio_track), None)
    pictures = choose_pictures(streams, asked)
    video = pictures[0] if pictures else None
    info = MediaInfo(
        container=report["format"],
        video=video,
        audio=audio,
        other_pictures=pictures[1:],
        timecode=_timecode(report, video),
        timecode_base=_timecode_base(streams),
        merges_streams=merged is not None,
        ends_unread=is_transport and not merged and ends_unread(report, partial(_glance, source)),
        riff_bytes=_riff_bytes(source, report["format"]["format_name"]),
    )
    if info.video is None and not info.tracks_to_hear(None):
        raise UnreadableMedia(f"cannot read {source.name}: it has neither sound nor picture")
    if info.video and info.video["width"] * info.video["height"] > (limit := get_settings().max_pixels):
        size = f"{info.video['width']}x{info.video['height']}"
        raise LimitExceeded(f"{source.name} is {size}, over the limit of {limit:,} pixels")
    return info


def reaches(source: Source, info: MediaInfo, time_s: float) -> bool:
    """Whether a seek finds media near that time: a quick way to tell a long file from a lying header."""
    time_s += float(info.container.get("start_time", 0))  # ffprobe's relative seek fails in a WAV.
    report = run_ffprobe(source, "-read_intervals", f"{time_s}%+#1", "-show_entries", "packet=pts_time")
    return any(abs(float(packet.get("pts_time", 0)) - time_s) < 30 for packet in report.get("packets", []))
