import csv
import io
from collections.abc import Sequence

from matchreel.exports.titles import one_line
from matchreel.render.cuts import Cut
from matchreel.transcripts.cues import Cue, words_between

# Spreadsheets read a CSV file as UTF-8 only when it starts with this.
_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def to_csv(cuts: Sequence[Cut], transcript: Sequence[Cue]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["highlight", "start_s", "end_s", "peak_s", "score", "event", "commentary"])
    for cut in cuts:
        numbers = (round(number, 3) for number in (cut.start_s, cut.end_s, cut.peak_s, cut.score))
        said = words_between(transcript, cut.start_s, cut.end_s)
        writer.writerow([" ".join(map(str, cut.highlights)), *numbers, _inert(cut.event or ""), _inert(said)])
    return _BYTE_ORDER_MARK + text.getvalue()


def _inert(text: str) -> str:
    """A cell that no spreadsheet runs, whether it splits the line at commas or at semicolons."""
    pieces = one_line(text).split(";")
    return ";".join(
        f"'{piece}" if piece.lstrip(' "').startswith(_FORMULA_STARTS) else piece for piece in pieces
    )
