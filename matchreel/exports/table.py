import csv
import io
from collections.abc import Sequence

from matchreel.render.cuts import Cut, one_line
from matchreel.transcripts.cues import Cue, words_between

_COLUMNS = (
    *("highlight", "start_s", "end_s", "peak_s", "score", "event", "commentary"),
    *("title", "reason", "players", "team", "clock", "scoreline"),
)
# Spreadsheets read a CSV file as UTF-8 only when it starts with this.
_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def to_csv(cuts: Sequence[Cut], transcript: Sequence[Cue]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for cut in cuts:
        numbers = (round(number, 3) for number in (cut.start_s, cut.end_s, cut.peak_s, cut.score))
        said = words_between(transcript, cut.start_s, cut.end_s)
        scoreline = "-".join(map(str, cut.scoreline or ()))
        texts = (
            cut.event,
            said,
            cut.label,
            cut.reason,
            ", ".join(cut.players),
            cut.team,
            cut.clock,
            scoreline,
        )
        writer.writerow(
            [" ".join(map(str, cut.highlights)), *numbers, *(_inert(each or "") for each in texts)]
        )
    return _BYTE_ORDER_MARK + text.getvalue()


def _inert(text: str) -> str:
    """A cell that no spreadsheet runs, whether it splits the line at commas or at semicolons."""
    pieces = one_line(text).split(";")
    return ";".join(
        f"'{piece}" if piece.lstrip(' "').startswith(_FORMULA_STARTS) else piece for piece in pieces
    )
