"""Caption files, read by pysubs2: SRT, WebVTT, ASS and TTML. The code here covers what it would misread."""

import html
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

from pysubs2 import SSAEvent, SSAFile
from pysubs2.formats.subrip import SubripFormat

from matchreel.errors import InvalidInput

_TIME = r"(-?)(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,9}))?"
# Word processors turn the arrow's hyphens into a dash, or all of it into one character.
_TIMING = re.compile(
    rf"\s*(?P<start>{_TIME})\s*(?:[-\u2013\u2014]{{1,3}} ?>|\u2192)\s*(?P<end>{_TIME})(?:\s.*)?"
)
_MEANT_AS_TIMING = re.compile(r"\s*(-?\d.*-->|\d+:\d+:\d+[.,]\d+\W+\d+:\d+:\d+[.,]\d+\s*$)")
_HEADER = re.compile(r"\ufeff?WEBVTT\b")
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{&#92;[^{}]{0,200}\}")
_TIMESTAMP_MAP = re.compile(r"^X-TIMESTAMP-MAP=(.*)", re.MULTILINE)
_TICKS_PER_S, _CLOCK_WRAP = 90_000, 2**33
_LONGEST_GAP_S = 3600
_TTML = "http://www.w3.org/ns/ttml"


class Caption(NamedTuple):
    """What is on the screen for a time, which may have been there before."""

    start_s: float
    end_s: float
    text: str
    """With its line breaks."""
    styled: str
    """With its markup."""


def parse_captions(text: str, name: str) -> list[Caption]:
    # Line ends that Windows has converted twice would read as empty lines, and end each cue early.
    lines = text.replace("\r\r\n", "\n").splitlines()
    if text.lower().startswith("[script info]"):
        return _styled_captions("\n".join(lines), "ASS", name)
    if text.startswith("<") and _TTML in text:
        return _styled_captions(text, "TTML", name)
    for number, line in enumerate(lines, start=1):
        if _MEANT_AS_TIMING.match(line) and not _TIMING.fullmatch(line):
            raise InvalidInput(f"{name}, line {number}: cannot read the times in {line[:80]!r}")
    captions = _on_one_clock("\n".join(lines), name)
    if not captions and not _HEADER.match(text):
        raise InvalidInput(
            f"{name} is not a timed transcript: expected SRT, WebVTT, ASS, TTML, or JSON as Whisper or "
            "SoccerNet-Echoes writes it"
        )
    return captions


def _on_one_clock(text: str, name: str) -> list[Caption]:
    """Each of a stream's joined segments ties its own times to the stream's clock (RFC 8216, 3.5)."""
    opening, *rest = _TIMESTAMP_MAP.split(text)
    captions, segment_s, ticks_before = _plain_captions(opening, 0), 0.0, None
    for fields, segment in zip(rest[::2], rest[1::2], strict=True):
        local, clock = re.search(rf"LOCAL: *{_TIME}", fields), re.search(r"MPEGTS: *(\d{1,20})", fields)
        if not (local and clock):
            raise InvalidInput(f"{name}: cannot read X-TIMESTAMP-MAP={fields[:80]}")
        ticks = int(clock[1])
        step_s = 0 if ticks_before is None else (ticks - ticks_before) % _CLOCK_WRAP / _TICKS_PER_S
        was_reset = step_s > _LONGEST_GAP_S
        segment_s = (captions[-1].end_s if captions else segment_s) if was_reset else segment_s + step_s
        captions += _plain_captions(segment, segment_s - _LooseTimes.timestamp_to_ms(local.groups()) / 1000)
        ticks_before = ticks
    return captions


class _LooseTimes(SubripFormat):
    """SRT and WebVTT alike, with or without hours and fractions. Shifted captions can start below zero."""

    TIMESTAMP = re.compile(_TIME)

    @staticmethod
    def timestamp_to_ms(groups: Sequence[str]) -> int:
        sign, hours, minutes, seconds, fraction = groups
        time_s = int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")
        return round(time_s * (-1000 if sign else 1000))


def _plain_captions(text: str, shift_s: float) -> list[Caption]:
    events = SSAFile()
    _LooseTimes.from_file(events, io.StringIO("\n".join(_cue_lines(text))), "srt", keep_html_tags=True)
    return [
        _caption(event, html.unescape(_MARKUP.sub("", event.text.replace("\\N", "\n"))), shift_s)
        for event in events
    ]


def _cue_lines(text: str) -> Iterator[str]:
    """Leaves out identifiers, notes and headers, which pysubs2 would add to the cue before them."""
    is_open = has_text = after_gap = False
    for line, following in pairwise([*text.split("\n"), "", "WEBVTT", ""]):
        if timing := _TIMING.fullmatch(line):
            yield f"{timing['start']} --> {timing['end']}"
            is_open, has_text = True, False
        elif is_open:
            is_before_times = _TIMING.fullmatch(following)
            heads_a_block = after_gap and (has_text or _NOT_A_CUE.match(line) or is_before_times)
            # Some SRT files have no empty line before the next cue's number.
            heads_a_block = heads_a_block or (has_text and is_before_times and line.strip().isdecimal())
            if (_HEADER.match(line) and (has_text or after_gap)) or (heads_a_block and line.strip()):
                yield "\n0"  # pysubs2 takes a cue's last line, if a number, for that of the next cue.
                is_open = False
            elif line.strip():
                # As entities, so that pysubs2 finds no times or line breaks in the words.
                yield line.replace(":", "&#58;").replace("\\", "&#92;")
                has_text = True
        after_gap = not line.strip()


def _styled_captions(text: str, format: str, name: str) -> list[Caption]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            events = SSAFile.from_string(_in_seconds(text) if format == "TTML" else text, format.lower())
    except (ArithmeticError, LookupError, RuntimeError, ValueError, ElementTree.ParseError) as error:
        raise InvalidInput(f"cannot read {name} as {format} ({error!s:.80}): save it as SRT") from error
    return [_caption(event, event.plaintext) for event in events.get_text_events()]


def _in_seconds(ttml: str) -> str:
    """pysubs2 reads neither frames, ticks nor `dur`, all of which broadcasters use."""
    root = ElementTree.fromstring(ttml)
    faster, slower = map(int, root.get(f"{{{_TTML}#parameter}}frameRateMultiplier", "1 1").split())
    frame_s = slower / faster / int(root.get(f"{{{_TTML}#parameter}}frameRate", 30))
    tick_s = 1 / int(root.get(f"{{{_TTML}#parameter}}tickRate", 1))
    units_s = {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "f": frame_s, "t": tick_s}

    def seconds(time: str) -> float:
        if offset := re.fullmatch(r"([\d.]+)([a-z]+)", time):
            return float(offset[1]) * units_s[offset[2]]
        return sum(
            float(part) * unit for part, unit in zip(time.split(":"), (3600, 60, 1, frame_s), strict=False)
        )

    for element in root.iter():
        times = {
            key: seconds(element.attrib[key]) for key in ("begin", "end", "dur") if key in element.attrib
        }
        if "dur" in times:
            times.setdefault("end", times.get("begin", 0) + times["dur"])
        element.attrib.update({key: f"{time_s:.3f}s" for key, time_s in times.items()})
    return ElementTree.tostring(root, encoding="unicode")


def _caption(event: SSAEvent, text: str, shift_s: float = 0) -> Caption:
    start_s, end_s = (round(time_ms / 1000 + shift_s, 3) for time_ms in (event.start, event.end))
    return Caption(start_s, end_s, text, event.text)
