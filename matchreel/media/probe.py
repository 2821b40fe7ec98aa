"""What a file's header says that it holds."""

import json
from typing import Any

from pydantic import BaseModel

from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.ffmpeg import guards, running
from matchreel.media.source import Source
from matchreel.settings import get_settings

_PROBE_TIMEOUT_S = 120
_SIDE_TRACKS = ("visual_impaired", "hearing_impaired", "descriptions")
_NO_LANGUAGE = ("und", "zxx", "unk", "")
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
# Programs that write to a pipe put a size of 2 or 4 GB, or just under, for one that they do not know.
_UNKNOWN_RIFF_BYTES = 0x7FFF0000
_MOST_TAG_BYTES = 65_536


class MediaInfo(BaseModel):
    """ffprobe's own records for the container, the picture and the audio tracks."""

    container: dict[str, Any]
    video: dict[str, Any] | None
    audio: list[dict[str, Any]]
    riff_bytes: int | None = None
    """The size that a WAV or AVI file gives for itself, which ffprobe does not report."""

    @property
    def claimed_duration_s(self) -> float | None:
        """Headers lie: only decoding gives the true length."""
        if "duration" not in self.container:
            return None
        duration_s, start_s = float(self.container["duration"]), float(self.container.get("start_time", 0))
        if self.riff_bytes and 0 < self._bytes < self.riff_bytes < _UNKNOWN_RIFF_BYTES:
            return duration_s * self.riff_bytes / self._bytes  # ffprobe has shortened it to fit the file.
        # These count from zero, even in a piece of a stream that starts later.
        if self.container["format_name"].startswith(("mov", "matroska")) and 1 < start_s < duration_s:
            return duration_s - start_s
        return duration_s

    @property
    def reading_options(self) -> dict[str, Any]:
        """A recorder that dies leaves a WAV file's last written size, and ffmpeg would stop there."""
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

    def tracks_to_hear(self, audio_track: int | None) -> list[dict[str, Any]]:
        """The track asked for, or else the main one with any others in its language or in none.

        Screen recorders put game sound and microphone on separate tracks, which belong together;
        broadcasters put languages on separate tracks, which do not.
        """
        if audio_track is not None and audio_track >= len(self.audio):
            raise InvalidInput(
                f"no audio track {audio_track}: the file has {len(self.audio)}, counted from 0"
            )
        wanted = self.audio if audio_track is None else [self.audio[audio_track]]
        playable = list(filter(_is_playable, wanted))
        if not playable:
            return []
        main = max(playable, key=lambda track: track["disposition"]["default"])
        mixable = [t for t in playable if t is main or not any(map(t["disposition"].get, _SIDE_TRACKS))]
        language = next(filter(None, map(_language, [main, *mixable])), None)
        return [track for track in mixable if _language(track) in (language, None)]


def _is_playable(track: dict[str, Any]) -> bool:
    return bool(track.get("channels") and int(track.get("sample_rate", 0)))


def _language(track: dict[str, Any]) -> str | None:
    language = track.get("tags", {}).get("language", "").lower()
    return None if language in _NO_LANGUAGE else language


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


def probe(source: Source) -> MediaInfo:
    report = run_ffprobe(source, "-show_format", "-show_streams")
    streams = report["streams"]
    pictures = [
        stream
        for stream in streams
        if stream.get("codec_type") == "video"
        and stream.get("width")
        and not stream["disposition"]["attached_pic"]
    ]
    report["format"].pop("filename")  # It may be a presigned URL.
    info = MediaInfo(
        container=report["format"],
        video=max(pictures, key=lambda stream: stream["width"] * stream["height"], default=None),
        audio=[stream for stream in streams if stream.get("codec_type") == "audio"],
        riff_bytes=_riff_bytes(source, report["format"]["format_name"]),
    )
    if info.video is None and not info.tracks_to_hear(None):
        raise UnreadableMedia(f"cannot read {source.name}: it has neither sound nor picture")
    if info.video and info.video["width"] * info.video["height"] > (limit := get_settings().max_pixels):
        size = f"{info.video['width']}x{info.video['height']}"
        raise LimitExceeded(f"{source.name} is {size}, over the limit of {limit:,} pixels")
    return info
