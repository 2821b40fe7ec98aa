"""The commentary in phrases that can be read at a glance, on a cut's own clock."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from matchreel.core.files import fingerprint
from matchreel.errors import InvalidInput
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.cuts import Cut
from matchreel.render.lettering import UNSPACED_WORD, columns
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.phrasing import SENTENCE_END

MOST_COLUMNS = 64
_SHORTEST_S, _LONGEST_S = 1.0, 7.0
_WORD = re.compile(rf"({UNSPACED_WORD}|\S{{1,30}})(\s*)")
_CLAUSE_END = re.compile(r"[,;:\u3001\uff0c\u060c]\W*$")
# What a phrase costs for where it ends, and for its faults.
_AT_A_SENTENCE, _AT_A_CLAUSE, _AT_A_CUE, _ANYWHERE = -0.5, 0.4, 0.6, 1.5
_TOO_BRIEF, _TOO_SLOW, _LONE_WORD = 20, 5, 3


class _Word(NamedTuple):
    start_s: float
    end_s: float
    text: str
    """With the space after it."""
    break_cost: float


def captions_for(transcript: Sequence[Cue], cut: Cut, most_columns: int = MOST_COLUMNS) -> list[Cue]:
    """However the transcript is divided. Each stays for a second at least, and none overlaps the next."""
    runs: list[list[_Word]] = []
    for word in sorted(_words(transcript, cut), key=lambda word: word.start_s):
        if not runs or word.start_s - runs[-1][-1].end_s >= _SHORTEST_S:
            runs.append([])
        runs[-1].append(word)
    phrases = [phrase for run in runs for phrase in _phrases(run, most_columns, cut.duration_s)]
    captions: list[Cue] = []
    for place, phrase in enumerate(phrases, start=1):
        free_until_s = phrases[place][0].start_s if place < len(phrases) else cut.duration_s
        end_s = min(max(phrase[-1].end_s, phrase[0].start_s + _SHORTEST_S), free_until_s)
        start_s = max(min(phrase[0].start_s, end_s - _SHORTEST_S), captions[-1].end_s if captions else 0)
        if start_s < end_s:
            captions.append(Cue(start_s=start_s, end_s=end_s, text="".join(it.text for it in phrase).strip()))
    return captions


def _words(transcript: Sequence[Cue], cut: Cut) -> Iterator[_Word]:
    """Those that are said in the cut, taking each cue's words to be evenly spaced."""
    for cue in transcript:
        if cue.end_s < cut.start_s or cue.start_s >= cut.end_s:
            continue
        found = _WORD.findall(cue.text + " ")
        pace_s = (cue.end_s - cue.start_s) / max(len(found), 1)
        for place, (text, space) in enumerate(found):
            start_s = cue.start_s - cut.start_s + place * pace_s
            if 0 <= start_s + pace_s / 2 < cut.duration_s:
                cost = _AT_A_CUE if place == len(found) - 1 else _ANYWHERE
                cost = (
                    _AT_A_SENTENCE
                    if SENTENCE_END.search(text)
                    else _AT_A_CLAUSE
                    if _CLAUSE_END.search(text)
                    else cost
                )
                yield _Word(
                    max(start_s, 0), min(start_s + pace_s, cut.duration_s), text + " " * bool(space), cost
                )


def _phrases(words: Sequence[_Word], most_columns: int, cut_end_s: float) -> list[Sequence[_Word]]:
    """The cheapest way to divide unbroken speech, by dynamic programming."""
    best = [(0.0, 0)]
    for end in range(1, len(words) + 1):
        until_s = words[end].start_s if end < len(words) else words[-1].end_s
        cheapest, width = (math.inf, end - 1), 0
        for start in reversed(range(end)):
            width += columns(words[start].text)
            if width > most_columns + 1 and start < end - 1:
                break
            shown_s = until_s - words[start].start_s
            cost = best[start][0] + words[end - 1].break_cost + 2 * (1 - width / most_columns) ** 2
            # The last may stay on into the pause after it.
            room_s = shown_s if end < len(words) else cut_end_s - words[start].start_s
            cost += _TOO_BRIEF * (round(room_s, 3) < _SHORTEST_S) + _TOO_SLOW * (shown_s > _LONGEST_S)
            cheapest = min(cheapest, (cost + _LONE_WORD * (start == end - 1), start))
        best.append(cheapest)
    phrases, end = [], len(words)
    while end:
        phrases.append(words[best[end][1] : end])
        end = best[end][1]
    return phrases[::-1]


def side_file_tag(side_file: Path) -> str:
    """A video carries this, so that its own captions can be told from a user's file of the same name."""
    return f"captions {fingerprint(side_file)[:16]}"


def has_own_side_file(video: Path) -> bool:
    side_file = video.with_suffix(".vtt")
    try:
        tags = probe(Source.from_path(video)).container.get("tags", {}) if side_file.is_file() else {}
    except InvalidInput:
        return False
    return "comment" in tags and tags["comment"] == side_file_tag(side_file)
