"""Reads any stretch of one of a match's files, on the clock that the analysis used, and little else of it."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from matchreel.media.ffmpeg import open_input
from matchreel.media.probe import MediaInfo, as_arguments, run_ffprobe
from matchreel.media.source import Source
from matchreel.media.streams import Stream
from matchreel.render.cache import Cache
from matchreel.render.rates import shown_rate
from matchreel.settings import get_settings

# These have no index: a seek lands on any packet, and their timestamps may jump.
STREAMED = ("mpegts", "mpeg")
_WITHOUT_TIMESTAMPS = ("h264", "hevc")
_SOUND_PREROLL_S = 2.0
_OPENING_S = 5.0
_SEEK_MARGIN_S = 0.05
_FRAMES_TO_DECODE = 12
_KEY_FRAME_SEARCH_S = 12.0
# A download can leave a stretch of zeros, and by default a seek that meets 64 kB of them fails.
_LONGEST_HOLE_BYTES = 500_000_000


class KeyFrame(NamedTuple):
    """Its times are from the start of its file."""

    shown_s: float
    decoded_s: float
    packet: int
    """Its place in the stretch that was listed."""


@dataclass(frozen=True)
class Footage:
    source: Source
    info: MediaInfo
    tracks: list[dict[str, Any]]
    duration_s: float
    start_s: float = 0
    """Where the file starts in its match. The public methods count from the match's start."""
    shared_rate: Fraction | None = None
    """That of a video which other files go into too."""
    cache: Cache = field(default_factory=Cache)
    _searched: list[tuple[int, float, float, list[KeyFrame]]] = field(default_factory=list, init=False)

    @cached_property
    def rate(self) -> Fraction:
        return self.shared_rate or shown_rate(self.info.video)

    @cached_property
    def origin_s(self) -> float:
        return float(self.info.container.get("start_time", 0))

    @property
    def middle_s(self) -> float:
        return self.start_s + self.duration_s / 2

    @property
    def frame_count(self) -> int:
        """Of those that end within the file."""
        return math.floor((self.duration_s - max(self._first_frame_s, 0)) * self.rate + 1e-6)

    def frame_at(self, time_s: float) -> int:
        return round((time_s - self.start_s - self._first_frame_s) * self.rate)

    def time_of(self, frame: Any) -> Any:
        return self.start_s + self._first_frame_s + frame / float(self.rate)

    def video_at(self, time_s: float) -> Stream:
        """The picture's stream, size and aspect then. A broadcast changes them between programmes."""
        time_s -= self.start_s
        video = self.info.picture_at(time_s)
        if self._format not in STREAMED:
            return video
        seek_s = self._key_frame_before(video, time_s) - _SEEK_MARGIN_S
        shape = "frame=width,height,sample_aspect_ratio"
        frames = self._listed(video, seek_s, f"+#{_FRAMES_TO_DECODE}", shape).get("frames", [{}])
        return video | {name: value for frame in frames for name, value in frame.items() if name in shape}

    def picture(self, start_s: float, video: Stream | None = None, **options: Any) -> Any:
        """Frames with `start_s` as time zero, from the key frame before it."""
        start_s -= self.start_s
        video = video or self.info.picture_at(start_s)
        seek_s = self._key_frame_before(video, start_s) if self._format in STREAMED else start_s
        settings = get_settings()
        media = self._opened(
            seek_s - _SEEK_MARGIN_S, threads=settings.threads, max_pixels=settings.max_pixels, **options
        )
        return media[str(video["index"])].filter("setpts", self._from(start_s))

    def sound(self, start_s: float) -> list[Any]:
        """Each track that is heard, with `start_s` as time zero, from a little before it."""
        start_s -= self.start_s
        media = self._opened(start_s - _SOUND_PREROLL_S)
        return [media[str(track["index"])].filter("asetpts", self._from(start_s)) for track in self.tracks]

    def key_frames(self, start_s: float, end_s: float) -> list[KeyFrame]:
        """With nothing decoded. None at all in a file that cannot be sought."""
        if self._format in _WITHOUT_TIMESTAMPS:
            return []
        start_s, end_s = start_s - self.start_s, end_s - self.start_s
        return self._listed_key_frames(self.info.picture_at((start_s + end_s) / 2), start_s, end_s)

    @property
    def _format(self) -> str:
        return self.info.container["format_name"]

    @cached_property
    def _first_frame_s(self) -> float:
        """Where the frame grid lies. Cutting between frames would make the picture judder."""
        start_s = float((self.info.video or {}).get("start_time", self.origin_s)) - self.origin_s
        return start_s - round(start_s * self.rate) / float(self.rate)

    @cached_property
    def _opening_options(self) -> dict[str, Any]:
        """Each time that ffmpeg opens a stream, it must read just enough to have met every track in use."""
        streams = [*self.tracks, self.info.video or {}, *self.info.other_pictures]
        last_s = max(float(stream.get("start_time", self.origin_s)) for stream in streams)
        options = {"analyzeduration": round((last_s - self.origin_s + _OPENING_S) * 1e6)}
        options |= self.info.reading_options
        return options | {"resync_size": _LONGEST_HOLE_BYTES} if self._format == "mpegts" else options

    def _from(self, start_s: float) -> str:
        return f"PTS-round(({self.origin_s + start_s:.6f})/TB)"

    def _opened(self, seek_s: float, **options: Any) -> Any:
        # The file's own timestamps are kept, and what comes before the cut is too: in an outage or
        # a still stretch of variable-rate video, the picture to show is an earlier one.
        if seek_s > 0 and self._format not in _WITHOUT_TIMESTAMPS:
            options |= {"ss": f"{seek_s:.6f}", "noaccurate_seek": None}
        options |= {"copyts": None, **self._opening_options}
        return open_input(self.source, **options)

    def _key_frame_before(self, video: Stream, time_s: float) -> float:
        back_s = _KEY_FRAME_SEARCH_S
        while True:
            keys = self._searched_key_frames(video, time_s - back_s, time_s)
            if earlier := [key.decoded_s for key in keys if key.shown_s <= time_s + 1e-3]:
                return earlier[-1]
            if back_s >= time_s:
                return 0
            back_s *= 4

    def _searched_key_frames(self, video: Stream, start_s: float, end_s: float) -> list[KeyFrame]:
        """One search serves the cuts near it."""
        for index, from_s, until_s, keys in self._searched:
            if index == video["index"] and from_s <= start_s and end_s <= until_s:
                return keys
        end_s += _KEY_FRAME_SEARCH_S
        keys = self._listed_key_frames(video, start_s, end_s)
        self._searched.append((video["index"], start_s, end_s, keys))
        return keys

    def _listed_key_frames(self, video: Stream, start_s: float, end_s: float) -> list[KeyFrame]:
        timing = "packet=pts_time,dts_time,flags"
        packets = self._listed(video, start_s, f"{self.origin_s + end_s:.3f}", timing).get("packets", [])
        return [
            KeyFrame(
                float(key["pts_time"]) - self.origin_s,
                float(key.get("dts_time", key["pts_time"])) - self.origin_s,
                place,
            )
            for place, key in enumerate(packets)
            if "K" in key["flags"] and "pts_time" in key
        ]

    def _listed(self, video: Stream, start_s: float, end: str, entries: str) -> dict[str, Any]:
        start = f"{self.origin_s + start_s:.3f}" if start_s > 0 else ""
        wanted = {
            "select_streams": video["index"],
            "read_intervals": f"{start}%{end}",
            "show_entries": entries,
        }
        return run_ffprobe(self.source, *as_arguments(self._opening_options | wanted))
