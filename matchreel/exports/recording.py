"""What an editing program must know of the recording to find a frame in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from matchreel.errors import InvalidInput
from matchreel.exports.timecode import Timebase, is_drop_frame
from matchreel.media.probe import MediaInfo, probe
from matchreel.media.source import Source
from matchreel.media.streams import Stream, tag
from matchreel.render.cuts import Cut, one_line
from matchreel.render.rates import own_rate, timecode_rate
from matchreel.results import Result
from matchreel.transcripts.reading import is_transcript

# What a list says of a recording that is not at hand.
_ASSUMED = MediaInfo(
    container={"format_name": ""},
    video={"width": 1920, "height": 1080},
    audio=[],
)
_USUAL_SAMPLE_RATE = 48_000


class Edit(NamedTuple):
    """A cut in whole frames."""

    cut: Cut
    first: int
    """From the start of the recording."""
    length: int
    placed: int
    """From the start of the sequence."""


@dataclass(frozen=True)
class LinkedRecording:
    name: str
    url: str
    duration_s: float
    info: MediaInfo
    channels: tuple[int, ...]
    """Those that are heard, counted from 1 through all the tracks."""
    timebase: Timebase
    """The edit list's."""
    own_timebase: Timebase

    @property
    def title(self) -> str:
        return f"{PurePath(self.name).stem} highlights"

    @property
    def video(self) -> Stream | None:
        return self.info.video

    @property
    def channel_count(self) -> int:
        return sum(track.get("channels", 0) for track in self.info.audio) or len(self.channels)

    @property
    def sample_rate(self) -> int:
        rates = (int(track.get("sample_rate", 0)) for track in self.info.audio)
        return next(filter(None, rates), _USUAL_SAMPLE_RATE)

    def frames(self, timebase: Timebase) -> int:
        return max(round(self.duration_s * timebase.rate), 1)

    def first_frame(self, timebase: Timebase) -> int:
        """Where the recording's own timecode starts."""
        if label := self.info.timecode:
            return timebase.frame(label, self.info.timecode_base or self.own_timebase.nominal)
        samples = tag(self.info.container, "time_reference")  # A Broadcast WAV's, since midnight.
        return round(int(samples) * timebase.rate / self.sample_rate) if samples.isdecimal() else 0

    def edits(self, cuts: Sequence[Cut]) -> list[Edit]:
        edits, placed = [], 0
        for cut in cuts:
            first, end = round(cut.start_s * self.timebase.rate), round(cut.end_s * self.timebase.rate)
            edits.append(Edit(cut, first, max(end - first, 1), placed))
            placed += edits[-1].length
        return edits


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
    result: Result,
    rate: Fraction | None,
    drop_frame: bool | None,
    link_by_name: bool,
) -> LinkedRecording:
    source = Source.from_path(source) if isinstance(source, str | Path) else source
    if source is None or is_transcript(source.name):
        timebase = _timebase(rate or timecode_rate(None), drop_frame, None)
        return LinkedRecording(
            "recording", "recording", result.duration_s, _ASSUMED, (1,), timebase, timebase
        )
    info, name = probe(source, result.audio_track), one_line(source.name)
    timebase = _timebase(rate or timecode_rate(info.video), drop_frame, info.timecode)
    own = own_rate(info.video) if info.video else timebase.rate
    differs = own != timebase.rate and Timebase(own).is_countable
    heard = {track["index"] for track in info.tracks_to_hear(result.audio_track)}
    owners = [track["index"] for track in info.audio for _ in range(track.get("channels", 0))]
    return LinkedRecording(
        name=name,
        url=quote(name) if source.is_remote or link_by_name else Path(source.location).as_uri(),
        duration_s=result.duration_s,
        info=info,
        channels=tuple(number for number, index in enumerate(owners, start=1) if index in heard),
        timebase=timebase,
        own_timebase=_timebase(own, None, info.timecode) if differs else timebase,
    )


def _timebase(rate: Fraction, drop_frame: bool | None, first_label: str | None) -> Timebase:
    plain = Timebase(rate)
    if not plain.is_countable:
        raise InvalidInput(
            f"cannot count timecode at {float(rate):g} frames a second: give the rate of your project"
        )
    if drop_frame and not plain.can_drop_frames:
        raise InvalidInput(
            f"drop-frame timecode exists only at 29.97 and its multiples, not at {float(rate):g}"
        )
    if drop_frame is None:
        drop_frame = plain.can_drop_frames and (first_label is None or is_drop_frame(first_label))
    return Timebase(rate, drop_frame)
