"""What an editing program must know of a match's files to find a frame in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from matchreel.errors import InvalidInput
from matchreel.exports.timecode import Timebase, is_drop_frame
from matchreel.media.probe import MediaInfo, probe
from matchreel.media.source import Source, Sources
from matchreel.media.streams import Stream, tag
from matchreel.render.cuts import Cut, one_line, split_at
from matchreel.render.files import commonest_rate, files_of
from matchreel.render.rates import own_rate, timecode_rate
from matchreel.results import MatchFile, Result
from matchreel.transcripts.reading import is_transcript

# What a list says of a recording that is not at hand.
_ASSUMED = MediaInfo(
    container={"format_name": ""},
    video={"width": 1920, "height": 1080},
    audio=[],
)
_USUAL_SAMPLE_RATE = 48_000


@dataclass(frozen=True)
class LinkedFile:
    name: str
    url: str
    start_s: float
    """In its match."""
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


class Edit(NamedTuple):
    """A cut in whole frames of one file."""

    cut: Cut
    file: LinkedFile
    first: int
    """From the start of the file."""
    length: int
    placed: int
    """From the start of the sequence."""


def as_edits(cuts: Sequence[Cut], matches: Sequence[Sequence[LinkedFile]]) -> list[Edit]:
    edits, placed = [], 0
    joins_s = [[file.start_s for file in files[1:]] for files in matches]
    for cut in (piece for whole in cuts for piece in split_at([whole], whole.own(joins_s))):
        files = cut.own(matches)
        file = next(it for it in reversed(files) if it.start_s <= cut.middle_s or it is files[0])
        first, end = (round((at_s - file.start_s) * file.timebase.rate) for at_s in (cut.start_s, cut.end_s))
        edits.append(Edit(cut, file, max(first, 0), max(end - max(first, 0), 1), placed))
        placed += edits[-1].length
    return edits


def parse_rate(text: str) -> Fraction:
    """25, 29.97 or 30000/1001."""
    try:
        rate = Fraction(text.strip().replace(",", ".") if len(text) < 20 and "e" not in text.lower() else 0)
    except ValueError, ZeroDivisionError:
        rate = Fraction(0)
    if not 1 <= rate <= 240:
        raise InvalidInput(f"{text!r} is not a frame rate: give one such as 25, 29.97 or 30000/1001")
    slowed = Fraction(1000 * round(rate), 1001)
    return slowed if abs(rate - slowed) < 0.006 < abs(rate - round(rate)) else rate


def link_files(
    matches: Sequence[tuple[Result, Sources | None]],
    cuts: Sequence[Cut],
    rate: Fraction | None,
    drop_frame: bool | None,
    by_name: bool,
) -> list[list[LinkedFile]]:
    """Each match's. They share the list's timebase: that of most of the cuts, unless one is given."""
    probed = [_probed(result, sources) for result, sources in matches]
    rates = [
        (timecode_rate(info.video), _shown_s(cuts, number, file), info.timecode)
        for number, own in enumerate(probed, start=1)
        for _, file, info in own
    ]
    commonest = commonest_rate([it[:2] for it in rates]) if rates else timecode_rate(None)
    label = next((label for its_rate, _, label in rates if its_rate == commonest), None)
    timebase = _timebase(rate or commonest, drop_frame, label)
    return [
        [_linked(*each, result.audio_track, timebase, by_name) for each in own] or _assumed(result, timebase)
        for (result, _), own in zip(matches, probed, strict=True)
    ]


def _shown_s(cuts: Sequence[Cut], match: int, file: MatchFile) -> float:
    own = (cut for cut in cuts if (cut.match or 1) == match)
    return sum(cut.duration_s for cut in own if 0 <= cut.middle_s - file.start_s < file.duration_s)


def _probed(result: Result, sources: Sources | None) -> list[tuple[Source, MatchFile, MediaInfo]]:
    files = [] if sources is None else files_of(result, sources)
    return [(it, file, probe(it, result.audio_track)) for it, file in files if not is_transcript(it.name)]


def _linked(
    source: Source,
    file: MatchFile,
    info: MediaInfo,
    audio_track: int | None,
    timebase: Timebase,
    by_name: bool,
) -> LinkedFile:
    name, own = one_line(source.name), own_rate(info.video) if info.video else timebase.rate
    differs = own != timebase.rate and Timebase(own).is_countable
    heard = {track["index"] for track in info.tracks_to_hear(audio_track)}
    owners = [track["index"] for track in info.audio for _ in range(track.get("channels", 0))]
    return LinkedFile(
        name=name,
        url=quote(name) if source.is_remote or by_name else Path(source.location).as_uri(),
        start_s=file.start_s,
        duration_s=file.duration_s,
        info=info,
        channels=tuple(number for number, index in enumerate(owners, start=1) if index in heard),
        timebase=timebase,
        own_timebase=_timebase(own, None, info.timecode) if differs else timebase,
    )


def _assumed(result: Result, timebase: Timebase) -> list[LinkedFile]:
    files = result.files or [MatchFile(name="recording", start_s=0, duration_s=result.duration_s)]
    linked = []
    for number, file in enumerate(files, start=1):
        name = f"recording-{number}" if is_transcript(file.name) else one_line(file.name)
        linked.append(
            LinkedFile(name, quote(name), file.start_s, file.duration_s, _ASSUMED, (1,), timebase, timebase)
        )
    return linked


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
