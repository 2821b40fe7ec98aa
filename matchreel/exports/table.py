import csv
import io
from collections.abc import Sequence

from matchreel.render.cuts import Cut, one_line
from matchreel.results import Analysis, MatchFile
from matchreel.transcripts.cues import words_between

_COLUMNS = (
    *("highlight", "start_s", "end_s", "peak_s", "score", "event", "commentary"),
    *("title", "reason", "players", "team", "clock", "scoreline"),
)
_FILE_COLUMNS = ("file", "file_start_s")
# Spreadsheets read a CSV file as UTF-8 only when it starts with this.
_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def to_csv(cuts: Sequence[Cut], matches: Sequence[tuple[Analysis, Sequence[MatchFile]]]) -> str:
    """Where there are several files, each row has the one that its cut starts in, and how far into it."""
    is_roundup, has_files = len(matches) > 1, any(files for _, files in matches)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_COLUMNS, *["match"] * is_roundup, *_FILE_COLUMNS * has_files])
    for cut in cuts:
        analysis, files = cut.own(matches)
        numbers = (round(number, 3) for number in (cut.start_s, cut.end_s, cut.peak_s, cut.score))
        said = words_between(analysis.transcript, cut.start_s, cut.end_s)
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
        row = [" ".join(map(str, cut.highlights)), *numbers, *(_inert(each or "") for each in texts)]
        row += [cut.match] * is_roundup
        if begun := [file for file in files if file.start_s <= cut.start_s]:
            row += [_inert(begun[-1].name), round(cut.start_s - begun[-1].start_s, 3)]
        writer.writerow(row)
    return _BYTE_ORDER_MARK + text.getvalue()


def _inert(text: str) -> str:
    """A cell that no spreadsheet runs, whether it splits the line at commas or at semicolons."""
    pieces = one_line(text).split(";")
    return ";".join(
        f"'{piece}" if piece.lstrip(' "').startswith(_FORMULA_STARTS) else piece for piece in pieces
    )
