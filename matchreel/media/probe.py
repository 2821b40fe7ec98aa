"""What a file's header says that it holds."""

import json
from typing import Any

from pydantic import BaseModel

from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.ffmpeg import guards, running
from matchreel.media.source import Source
from matchreel.settings import Settings

_PROBE_TIMEOUT_S = 120
_SIDE_TRACKS = ("comment", "visual_impaired", "hearing_impaired", "descriptions")


class MediaInfo(BaseModel):
    """ffprobe's own records for the container, the picture and the audio tracks."""

    container: dict[str, Any]
    video: dict[str, Any] | None
    audio: list[dict[str, Any]]

    @property
    def claimed_duration_s(self) -> float | None:
        """Headers lie: only decoding gives the true length."""
        return float(self.container["duration"]) if "duration" in self.container else None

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
        """The track asked for, or else the main one with any others in its language.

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
        return [
            track
            for track in playable
            if track is main
            or (_language(track) == _language(main) and not any(map(track["disposition"].get, _SIDE_TRACKS)))
        ]


def _is_playable(track: dict[str, Any]) -> bool:
    return bool(track.get("channels") and int(track.get("sample_rate", 0)))


def _language(track: dict[str, Any]) -> str:
    return track.get("tags", {}).get("language", "und")


def ffprobe_command(source: Source, *arguments: str) -> list[str]:
    confined = [part for name, value in guards(source).items() for part in (f"-{name}", str(value))]
    return ["ffprobe", "-v", "error", *confined, *arguments, source.location]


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
    )
    if info.video is None and not info.tracks_to_hear(None):
        raise UnreadableMedia(f"cannot read {source.name}: it has neither sound nor picture")
    if info.video and info.video["width"] * info.video["height"] > (limit := Settings().max_pixels):
        size = f"{info.video['width']}x{info.video['height']}"
        raise LimitExceeded(f"{source.name} is {size}, over the limit of {limit:,} pixels")
    return info
