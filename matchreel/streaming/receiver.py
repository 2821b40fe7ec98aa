"""Receives a stream in a thread of its own, so that no slow step loses a segment, and decodes it."""

import math
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Self

import av
import ffmpeg
import numpy as np

from matchreel.core.series import Floats
from matchreel.core.text import clock
from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.audio import SAMPLE_RATE, to_mono
from matchreel.media.ffmpeg import command, open_input, running
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.media.stills import Still, still_size
from matchreel.settings import get_settings
from matchreel.signals.stage import RecordedFile, Recording
from matchreel.streaming.clips import Stretch
from matchreel.streaming.pieces import Piece
from matchreel.streaming.segments import HEADROOM_S, Arrival, Recorder, Segment

Arrivals = Generator[Arrival | None]
"""It gives None, a few times a second, while it waits."""

_LONGEST_STEP_S = 20
_MOST_UNREADABLE = 10
_WAIT_S, _LAST_WORDS_S = 0.25, 10
# Sound is packed in frames, so it ends a little before or after the picture.
_NEARLY_S, _LONGEST_LAG_S, _DRIFT_S = 0.1, 3, 0.05


class Receiver:
    def __init__(
        self,
        arrivals: Arrivals,
        recorder: Recorder,
        scratch: Path,
        on_notice: Callable[[str], None],
        *,
        is_live: bool,
    ) -> None:
        self.recorder, self.is_live = recorder, is_live
        self._arrivals, self._scratch, self._on_notice = arrivals, scratch, on_notice
        self._news, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._receive, daemon=True)
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(_LAST_WORDS_S)

    def stop(self) -> None:
        """What has been stored is still given out."""
        self._stopping.set()

    @cached_property
    def recording(self) -> Recording:
        """It waits for the first segment."""
        while not self.recorder.segments and self._is_receiving(_WAIT_S):
            pass
        if not self.recorder.segments:
            raise UnreadableMedia(f"no sound or picture came from {self.recorder.name}")
        info = probe(self.recorder.join(self.recorder.segments[:1], self._scratch / "first.ts"))
        return Recording(files=[RecordedFile(duration_s=1, media=info)], sound_blocks=len(info.audio))

    def pieces(self, from_s: float, *, seen: bool) -> Generator[Piece | None]:
        """Of a live stream, all that has come is taken at once. Otherwise it is a segment at a time."""
        heard_s, place = int(from_s), len(self.recorder.between(-1, from_s))
        while (is_receiving := self._is_receiving(0)) or place < len(self.recorder.segments):
            if not (waiting := self.recorder.segments[place : place + _LONGEST_STEP_S]):
                self._news.wait(_WAIT_S * is_receiving)
                yield None
                continue
            until_s = max(heard_s + _LONGEST_STEP_S * self.is_live, waiting[0].end_s)
            taken = [it for it in waiting if it.end_s <= until_s]
            place += len(taken)
            if (piece := self._piece(heard_s, taken[-1], seen)).until_s > heard_s:
                heard_s = int(piece.until_s)
                yield piece
        if self.recorder.until_s > heard_s + _NEARLY_S:
            yield self._piece(heard_s, self.recorder.segments[-1], seen, is_last=True)

    def stretch(self, start_s: float, end_s: float, scratch: Path) -> Stretch:
        if not (segments := self.recorder.between(start_s, end_s)):
            raise UnreadableMedia("the stream was lost then")
        source, from_s = self.recorder.join(segments, scratch / "stretch.ts"), segments[0].start_s
        return Stretch(source, from_s, segments[-1].end_s - from_s, is_trimmed=True)

    def _is_receiving(self, wait_s: float) -> bool:
        self._news.wait(wait_s)
        self._news.clear()
        is_alive = self._thread.is_alive()
        if self._failure:
            raise self._failure
        return is_alive

    def _receive(self) -> None:
        try:
            try:
                with closing(self._arrivals):
                    self._store_all()
            except InvalidInput as error:
                if not self.recorder.segments:
                    raise
                # What has come is worth a result, whatever is wrong with the rest.
                self._on_notice(f"The stream was ended at {clock(self.recorder.until_s)}: {error}.")
        except BaseException as error:
            self._failure = error
        self._news.set()

    def _store_all(self) -> None:
        unreadable, limit_s = 0, get_settings().max_duration_s
        for arrival in takewhile(lambda _: not self._stopping.is_set(), self._arrivals):
            if arrival is None:
                continue
            if (until_s := self.recorder.until_s) >= limit_s:
                raise LimitExceeded(f"it is longer than the limit of {limit_s / 3600:g} hours")
            try:
                segment, unreadable = self.recorder.add(arrival, self._scratch), 0
            except UnreadableMedia:
                if (unreadable := unreadable + 1) > _MOST_UNREADABLE:
                    raise
                continue
            if segment.start_s - until_s >= 1:
                lost_at, back_at = clock(round(until_s)), clock(round(segment.start_s))
                self._on_notice(f"The stream was lost from {lost_at} to {back_at}.")
            self._news.set()

    def _piece(self, heard_s: int, last: Segment, seen: bool, *, is_last: bool = False) -> Piece:
        # A decoder's first frame of sound is not whole, so it starts a segment early.
        segments = [it for it in self.recorder.between(heard_s - 1, math.inf) if it.place <= last.place]
        from_s = max(heard_s - 0.5, 0)
        source = self.recorder.join(segments, self._scratch / "step.ts")
        sound, sound_until_s, stills = _decoded(source, from_s, last.end_s, self._size if seen else None)
        until_s = (
            min(last.end_s, sound_until_s) if last.end_s - sound_until_s < _LONGEST_LAG_S else last.end_s
        )
        until_s = round(last.end_s, 3) if is_last else int(until_s + _NEARLY_S)
        shown = tuple(still for still in stills if heard_s <= still.time_s < until_s)
        return Piece(until_s, sound[: max(round((until_s - from_s) * SAMPLE_RATE), 0)], shown)

    @cached_property
    def _size(self) -> tuple[int, int] | None:
        """The first picture's, so that a bug stays where it was found when the resolution changes."""
        info = self.recording.files[0].info
        return still_size(info) if info.video else None


def _decoded(
    source: Source, from_s: float, until_s: float, size: tuple[int, int] | None
) -> tuple[Floats, float, list[Still]]:
    """The sound from `from_s` on, with silence in its gaps; the time that it reaches; and the key frames."""
    stereo, stills, place = np.zeros((round((until_s + 1 - from_s) * SAMPLE_RATE), 2), np.float32), [], 0
    cheaply = {"skip_frame:v": "nokey", "threads": 1, "max_pixels": get_settings().max_pixels}
    media = open_input(source, copyts=None, **cheaply)
    raw = {"acodec": "pcm_f32le", "ar": SAMPLE_RATE, "ac": 2, "vcodec": "rawvideo", "pix_fmt": "gray"}
    if size:
        raw["vf"] = f"select=not(eq(floor(t)\\,floor(prev_selected_t))),scale={size[0]}:{size[1]}:flags=area"
    streams = [media[kind] for kind in ("v:0?", "a:0?")[not size :]]
    output = ffmpeg.output(*streams, "pipe:", format="nut", vsync="vfr", enc_time_base=-1, **raw)
    try:
        # PyAV sees only ffmpeg's raw frames, never the stream itself.
        with running(command(output), source) as decoder, av.open(decoder.stdout, "r", format="nut") as nut:
            for frame in nut.decode():
                if isinstance(frame, av.VideoFrame):
                    stills.append(
                        Still(round((frame.time or 0) - HEADROOM_S, 3), frame.to_ndarray().astype(np.uint8))
                    )
                elif isinstance(frame, av.AudioFrame):
                    timed = round(((frame.time or 0) - HEADROOM_S - from_s) * SAMPLE_RATE)
                    place = place if abs(timed - place) < _DRIFT_S * SAMPLE_RATE else timed
                    samples = frame.to_ndarray().reshape(-1, 2)[max(-place, 0) : max(len(stereo) - place, 0)]
                    stereo[max(place, 0) :][: len(samples)] = samples
                    place += frame.samples
    except UnreadableMedia, av.FFmpegError:
        pass  # What is damaged counts as silence.
    return to_mono(stereo), from_s + place / SAMPLE_RATE if place else until_s, stills
