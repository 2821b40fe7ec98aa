"""The parts of a video, and what is written on each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from matchreel.core.text import clock
from matchreel.render.captions import MOST_COLUMNS, captions_for
from matchreel.render.cuts import Cut
from matchreel.render.graphics import Graphics, Text
from matchreel.render.options import Style
from matchreel.render.takes import Take
from matchreel.results import Analysis, ScoreboardReport

_TITLE = re.compile(r"(?P<subject>.+?)(?: (?P<minute>\d+(?:\+\d+)?'))?(?: \((?P<score>\d+-\d+)\))?")
_SCORE_FOLLOWS_S = 1


@dataclass(frozen=True)
class Scene:
    take: Take
    analysis: Analysis | None = None
    """Of the match that it shows. A title card has none, nor has a brand's opening or closing clip."""
    card: str | None = None


def texts_on(scene: Scene, graphics: Graphics, style: Style, *, branded: bool, crops: bool) -> list[Text]:
    """With no brand, only captions that were asked for, and the score that a crop would lose."""
    take, cut, analysis = scene.take, scene.take.cut, scene.analysis
    if scene.card:
        return [Text(0, take.count, "card", graphics.markup("card", scene.card))]
    if analysis is None:
        return []

    def frame(time_s: float) -> int:
        return min(round(time_s * take.footage.rate), take.count)

    texts, board = [], analysis.result.scoreboard
    subject, minute, score = _title_parts(cut) if branded else ("", "", "")
    if subject:
        texts.append(Text(0, take.count, "title", graphics.markup("title", subject)))
    shows_score = style.score and (branded or (crops and board is not None))
    for start_s, end_s, shown in _scores(cut, board) if shows_score else [(0, cut.duration_s, "")]:
        if markup := graphics.score_markup(minute, shown or (score if shows_score else "")):
            texts.append(Text(frame(start_s), frame(end_s), "score", markup))
    if style.captions == "burn":
        for cue in captions_for(analysis.transcript, cut, min(graphics.phrase_columns, MOST_COLUMNS)):
            texts.append(
                Text(frame(cue.start_s), frame(cue.end_s), "caption", graphics.markup("caption", cue.text))
            )
    return texts


def _title_parts(cut: Cut) -> tuple[str, str, str]:
    """`Sánchez 29' (2-0)` as its subject, minute and score. A time in the recording tells viewers nothing."""
    parts = _TITLE.fullmatch(cut.label) if cut.title or cut.event else None
    if parts is None:
        return "", cut.clock or "", ""
    subject = parts["subject"]
    if not cut.clock and (timed := re.fullmatch(rf"(.+?)(?: \w{{1,3}}){{1,2}} {clock(cut.peak_s)}", subject)):
        subject = timed[1]
    return subject, parts["minute"] or cut.clock or "", parts["score"] or ""


def _scores(cut: Cut, board: ScoreboardReport | None) -> Iterator[tuple[float, float, str]]:
    """From when to when in the cut each stands. The bug changes late, so a goal counts from its peak."""
    shown: list[tuple[float, tuple[int, ...]]] = (
        [(it.at_s, it.score) for it in board.changes] if board else []
    )
    if cut.scoreline:
        from_s = cut.peak_s + _SCORE_FOLLOWS_S
        before = [it for it in shown if it[0] < from_s]
        after = [it for it in shown if it[0] >= from_s and sum(it[1]) > sum(cut.scoreline)]
        shown = [*before, (from_s if before else 0, cut.scoreline), *after]
    home, away = board.teams if board and board.teams else ("", "")
    for (start_s, score), (end_s, _) in pairwise([(0, ()), *shown, (cut.end_s, ())]):
        start_s, end_s = max(start_s, cut.start_s), min(end_s, cut.end_s)
        if start_s < end_s:
            text = f"{home} {score[0]}-{score[1]} {away}".strip() if score else ""
            yield start_s - cut.start_s, end_s - cut.start_s, text
