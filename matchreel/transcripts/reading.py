"""Timed transcripts: captions, and JSON as Whisper or SoccerNet-Echoes writes it."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Discriminator, FiniteFloat, Tag, ValidationError

from matchreel.core.text import clock, decode_text, tidied
from matchreel.errors import InvalidInput, LimitExceeded, describe_invalid
from matchreel.settings import get_settings
from matchreel.transcripts.captions import Caption, parse_captions
from matchreel.transcripts.cleaning import without_long_loops, without_loops
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.repeats import said_once

TRANSCRIPT_SUFFIXES = (".json", ".srt", ".vtt", ".ass", ".ssa", ".ttml", ".dfxp")
MAX_TRANSCRIPT_BYTES = 50_000_000
# The models' memory grows with the words. A commentator says about 1,000 characters a minute.
_MOST_CHARACTERS, _MOST_CHARACTERS_A_MINUTE = 2_000_000, 20_000
_JSON_OPENING = re.compile(r"\{|\[(?!script info)", re.IGNORECASE)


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
    """Whether it is text, of the commentary or of a chat, and not media."""
    return name.lower().endswith((*TRANSCRIPT_SUFFIXES, ".csv", ".tsv"))


def read_transcript(path: Path) -> list[Cue]:
    with path.open("rb") as file:
        return parse_transcript(file.read(MAX_TRANSCRIPT_BYTES + 1), path.name)


def parse_transcript(content: bytes, name: str) -> list[Cue]:
    """What was said, in time order. `name` only labels errors: the content tells the format."""
    if len(content) > MAX_TRANSCRIPT_BYTES:
        raise LimitExceeded(f"{name} is over {MAX_TRANSCRIPT_BYTES // 10**6} MB, the limit for a transcript")
    text = decode_text(content, name).strip()
    cues = _json_cues(text, name) if _JSON_OPENING.match(text) else _caption_cues(text, name)
    by_minute = Counter[float]()
    for cue in cues:
        by_minute[cue.start_s // 60 * 60] += len(cue.text)
    _require_speakable(by_minute.items(), name)
    check_characters(by_minute.total(), name)
    limit_s = get_settings().max_duration_s
    if any(cue.end_s > limit_s for cue in cues):
        raise LimitExceeded(f"{name} runs past the limit of {limit_s / 3600:g} hours")
    return cues


def check_characters(count: int, name: str) -> None:
    if count > _MOST_CHARACTERS:
        raise LimitExceeded(
            f"{name} has over {_MOST_CHARACTERS:,} characters of speech, the limit for a transcript"
        )


def as_cues(captions: Iterable[Caption]) -> list[Cue]:
    return [
        Cue(start_s=max(start_s, 0), end_s=max(start_s, end_s, 0), text=said)
        for start_s, end_s, text, _ in sorted(captions, key=lambda caption: caption.start_s)
        if (said := tidied(text))
    ]


def _speakable(captions: list[Caption], name: str) -> list[Caption]:
    _require_speakable(((caption.start_s, len(caption.text)) for caption in captions), name)
    return captions


def _require_speakable(characters_at: Iterable[tuple[float, int]], name: str) -> None:
    for time_s, characters in characters_at:
        if characters > _MOST_CHARACTERS_A_MINUTE:
            raise LimitExceeded(
                f"{name} has {characters:,} characters at {clock(max(time_s, 0))}, over the limit of "
                f"{_MOST_CHARACTERS_A_MINUTE:,} for one cue or one minute: check its times"
            )


def _caption_cues(text: str, name: str) -> list[Cue]:
    return without_loops(as_cues(said_once(_speakable(parse_captions(text, name), name))))


def _json_cues(text: str, name: str) -> list[Cue]:
    try:
        segments = _JsonTranscript.model_validate_json(text).segments
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] != "json_invalid" and len(first["loc"]) < 3:
            raise InvalidInput(f"{name} is JSON, but not a transcript: it has no timed segments") from error
        raise InvalidInput(f"{name} is not a timed transcript: {describe_invalid(error)[:300]}") from error
    timed = (
        segments.values() if isinstance(segments, dict) else ((it.start, it.end, it.text) for it in segments)
    )
    cues = as_cues(_speakable([Caption(start_s, end_s, said, said) for start_s, end_s, said in timed], name))
    # The football model learned from SoccerNet-Echoes with its short repeats, and does no better without.
    return without_long_loops(cues) if isinstance(segments, dict) else without_loops(cues)
