"""Timed transcripts: SoccerNet-Echoes or Whisper JSON, SRT and WebVTT."""

import html
import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Discriminator, FiniteFloat, Tag, ValidationError

from matchreel.core.text import decode_text, tidied
from matchreel.errors import InvalidInput, LimitExceeded, describe_invalid
from matchreel.settings import get_settings
from matchreel.transcripts.cues import Cue

TRANSCRIPT_SUFFIXES = (".json", ".srt", ".vtt")
MAX_TRANSCRIPT_BYTES = 50_000_000

_TIME = r"(-?)(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,9}))?"
# Word processors turn the arrow's hyphens into a dash, or all of it into one character.
_ARROW = r"(?:[-\u2013\u2014]{1,3} ?>|\u2192)"
_TIMING = re.compile(rf"\s*{_TIME}\s*{_ARROW}\s*{_TIME}(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"\s*(-?\d.*-->|\d+:\d+:\d+[.,]\d+\W+\d+:\d+:\d+[.,]\d+\s*$)")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_MOST_LINES_SHOWN = 4

_Lines = list[list[str]]
"""A cue's words, line by line."""


class _WhisperSegment(BaseModel):
    start: FiniteFloat
    end: FiniteFloat
    text: str


class _JsonTranscript(BaseModel):
    # Told apart before they are checked, so that an error speaks only of the layout that the file has.
    segments: Annotated[
        Annotated[dict[str, tuple[FiniteFloat, FiniteFloat, str]], Tag("by number")]
        | Annotated[list[_WhisperSegment], Tag("list")],
        Discriminator(lambda segments: "by number" if isinstance(segments, dict) else "list"),
    ]


def is_transcript(name: str) -> bool:
    return name.lower().endswith(TRANSCRIPT_SUFFIXES)


def read_transcript(path: Path) -> list[Cue]:
    with path.open("rb") as file:
        return parse_transcript(file.read(MAX_TRANSCRIPT_BYTES + 1), path.name)


def parse_transcript(content: bytes, name: str) -> list[Cue]:
    """The cues in time order. `name` only labels errors: the content tells the format."""
    if len(content) > MAX_TRANSCRIPT_BYTES:
        raise LimitExceeded(f"{name} is over {MAX_TRANSCRIPT_BYTES // 10**6} MB, the limit for a transcript")
    text = decode_text(content, name).strip()
    timed = _json_cues(text, name) if text.startswith(("{", "[")) else _caption_cues(text, name)
    cues = [
        Cue(start_s=max(start_s, 0), end_s=max(start_s, end_s, 0), text=said)
        for start_s, end_s, words in sorted(timed, key=lambda cue: cue[0])
        if (said := tidied(words))
    ]
    limit_s = get_settings().max_duration_s
    if any(cue.end_s > limit_s for cue in cues):
        raise LimitExceeded(f"{name} runs past the limit of {limit_s / 3600:g} hours")
    return cues


def _json_cues(text: str, name: str) -> list[tuple[float, float, str]]:
    try:
        segments = _JsonTranscript.model_validate_json(text).segments
    except ValidationError as error:
        raise InvalidInput(f"{name} is not a timed transcript: {describe_invalid(error)[:300]}") from error
    if isinstance(segments, dict):
        return list(segments.values())
    return [(segment.start, segment.end, segment.text) for segment in segments]


def _caption_cues(text: str, name: str) -> list[tuple[float, float, str]]:
    cues: list[tuple[float, float, list[str]]] = []
    cue_is_open = False
    # Line ends that Windows has converted twice would read as empty lines, and end each cue early.
    for number, line in enumerate(text.replace("\r\r\n", "\n").splitlines(), start=1):
        if timing := _TIMING.fullmatch(line):
            if cue_is_open and cues[-1][2] and cues[-1][2][-1].isdigit():
                cues[-1][2].pop()  # The next cue's number, with no empty line before it.
            cues.append((_seconds(*timing.groups()[:5]), _seconds(*timing.groups()[5:]), []))
            cue_is_open = True
        elif _MEANT_AS_TIMING.match(line):
            raise InvalidInput(f"{name}, line {number}: cannot read the times in {line[:80]!r}")
        elif cue_is_open and line.strip():
            cues[-1][2].append(line.strip())
        elif cue_is_open and cues[-1][2]:
            cue_is_open = False
    if not cues and not text.startswith("WEBVTT"):
        raise InvalidInput(f"{name} is not a timed transcript: expected SRT, WebVTT or SoccerNet-Echoes JSON")
    said = _unrolled([[_MARKUP.sub("", line).split() for line in lines] for _, _, lines in cues])
    return [
        (start_s, end_s, html.unescape(" ".join(word for line in lines for word in line)))
        for (start_s, end_s, _), lines in zip(cues, said, strict=True)
    ]


def _unrolled(cues: list[_Lines]) -> list[_Lines]:
    """YouTube's and live television's captions scroll: each cue shows the last one's lines again."""
    repeats = [_lines_repeated(before, lines) for before, lines in pairwise([[], *cues])]
    scrolled = [0 < repeat < len(lines) for repeat, lines in zip(repeats, cues, strict=True) if lines[1:]]
    if 2 * sum(scrolled) <= len(scrolled):  # Elsewhere a repeated line was said twice.
        return cues
    return [lines[repeat:] for repeat, lines in zip(repeats, cues, strict=True)]


def _lines_repeated(before: _Lines, lines: _Lines) -> int:
    counts = range(min(len(before), len(lines), _MOST_LINES_SHOWN), 0, -1)
    return next((count for count in counts if before[-count:] == lines[:count]), 0)


def _seconds(sign: str, hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    """Shifting captions earlier leaves the first ones negative."""
    time_s = round(int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}"), 3)
    return -time_s if sign else time_s
