"""Chapters of the whole recording or, when the cuts are `joined`, of their reel."""

from collections.abc import Sequence

from matchreel.core.text import clock
from matchreel.errors import InvalidInput
from matchreel.render.cuts import Cut
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import to_webvtt

# YouTube shows chapters only if the first is at 0:00, there are three, and each lasts ten seconds.
_FEWEST, _SHORTEST_S = 3, 10


def to_webvtt_chapters(cuts: Sequence[Cut], *, joined: bool) -> str:
    return to_webvtt(_chapters(cuts, joined))


def to_youtube_chapters(cuts: Sequence[Cut], duration_s: float, *, joined: bool) -> str:
    chapters = _chapters(cuts, joined)
    end_s = chapters[-1].end_s if joined and chapters else duration_s
    marks: list[tuple[int, list[str]]] = [(0, [])]
    for chapter in chapters:
        start_s = int(min(chapter.start_s, end_s - _SHORTEST_S))
        if start_s - marks[-1][0] >= _SHORTEST_S:
            marks.append((start_s, []))
        marks[-1][1].append(chapter.text)
    if chapters and len(marks) < _FEWEST:
        after_s = max(int(chapters[-1].end_s), marks[-1][0] + _SHORTEST_S)
        marks += [(after_s, ["Play continues"])] if end_s - after_s >= _SHORTEST_S else []
    if len(marks) < _FEWEST:
        raise InvalidInput(
            f"YouTube needs {_FEWEST} chapters of {_SHORTEST_S} s or more, and this gives {len(marks)}"
        )
    lines = (f"{clock(start_s)} {', '.join(dict.fromkeys(titles)) or 'Start'}\n" for start_s, titles in marks)
    return "".join(lines).translate({ord("<"): None, ord(">"): None})  # YouTube refuses these.


def _chapters(cuts: Sequence[Cut], joined: bool) -> list[Cue]:
    chapters: list[Cue] = []
    for cut in cuts if joined else sorted(cuts, key=lambda cut: cut.start_s):
        free_s = chapters[-1].end_s if chapters else 0
        at_s = cut.at_s or free_s  # A title card may come first.
        start_s, end_s = (at_s, at_s + cut.duration_s) if joined else (max(cut.start_s, free_s), cut.end_s)
        if start_s < end_s:
            chapters.append(Cue(start_s=start_s, end_s=end_s, text=cut.label))
    return chapters
