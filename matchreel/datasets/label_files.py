"""A recording's labels, from a CSV as a person types it or a spreadsheet saves it."""

import csv
import itertools
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from matchreel.core.tables import DELIMITERS, LINES_BEFORE_HEADER, Rows, csv_rows
from matchreel.core.text import decode_text, tidied
from matchreel.core.times import parse_span
from matchreel.datasets.labelled import Label
from matchreel.errors import InvalidInput, LimitExceeded

MAX_LABEL_BYTES = 5_000_000
MAX_LABEL_LENGTH = 100

# As in a video's description: "4:41 shot" or "4:41-4:50 - shot, saved".
_CLOCK = r"\d{1,4}(?::\d\d){1,2}"
_NOTED = re.compile(
    rf"({_CLOCK}(?: ?[-\u2013] ?{_CLOCK})?):? (?:[-\u2013\u2014] )?(?!(?i:[ap]m)\b)([^\W\d].*)"
)
_CLOCK_FORMAT = r"(?i)(h+:)?m+:s+"
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 0.001),
}
# In order of precedence: "start time" is a start, "event time" a time, and "event" a label.
_ROLES = {
    "start": {"start", "starts", "from", "begin", "onset"},
    "end": {"end", "ends", "to", "stop", "until", "finish", "out", "offset"},
    "duration": {"duration", "length"},
    "time": {"time", "times", "timestamp", "timecode", "at", "when", "position", "peak", "t", "interval"},
    "half": {"half", "period", "quarter"},
    "verdict": {"verdict", "judgement", "judgment", "keep"},
    "label": {"label", "event", "type", "class", "category", "action", "what"},
}
_BAD = {"bad", "reject", "rejected", "boring", "uninteresting", "no", "n", "false", "0"}
_GOOD = {"good", "accept", "accepted", "keep", "ok", "yes", "y", "true", "1", ""}
_BAD_LABELS = {"bad", "rejected", "boring", "uninteresting"}
_PLAIN_LABELS = {"other", "none", "non-highlight", "not highlight", "not a highlight"}


@dataclass(frozen=True)
class _Column:
    index: int
    unit_s: float = 1


class _Layout(NamedTuple):
    columns: dict[str, _Column]
    header: list[str] | None = None
    first: int = 0
    """The index of the first row of data."""
    fit: tuple[bool, int] = (False, 0)
    """Whether there is a header, and how many cells made sense."""


@dataclass
class LabelFile:
    labels: list[Label] = field(default_factory=list)
    bad_clips: list[tuple[float, float]] = field(default_factory=list)


def read_label_file(path: Path) -> LabelFile:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise LimitExceeded(f"{path} is over {MAX_LABEL_BYTES // 10**6} MB, the limit for labels")
    return parse_label_file(path.read_bytes(), str(path))


def parse_label_file(content: bytes, name: str) -> LabelFile:
    text = decode_text(content, name)
    try:
        tables = {delimiter: csv_rows(text, delimiter) for delimiter in DELIMITERS}
    except csv.Error as error:
        raise InvalidInput(f"{name} is not CSV: {error}") from error
    if not any(tables.values()):
        raise InvalidInput(
            f"{name} is empty: for a recording with no highlights, keep a header such as `time`"
        )
    layouts = {delimiter: _layout(rows) for delimiter, rows in tables.items()}
    # With decimal commas and no header, a comma splits rows too: the rarer delimiters win ties.
    delimiter = max(reversed(DELIMITERS), key=lambda delimiter: layouts[delimiter].fit)
    columns, header, first, _ = layouts[delimiter]
    if not columns and (noted := _noted_rows(text)):
        tables[delimiter], columns, first = noted, {"time": _Column(0), "label": _Column(1)}, 0
    if not columns:
        raise InvalidInput(f"{name} has no column of times: name one `time`, or two `start` and `end`")
    if len(tables[delimiter][max(first - 1, 0)][1]) == 1:
        delimiter = ","  # One column shows no delimiter.
    found, times_by_half = LabelFile(), defaultdict(list)
    for line, cells in tables[delimiter][first:]:
        if cells == header:
            continue
        try:
            if header and any(cells[len(header) :]):
                raise ValueError("it has more cells than the header: put quotes around a value with a comma")
            half, start_s = _add_row(found, cells, columns, point_may_group=delimiter == ";")
            times_by_half[half].append(start_s)
        except ValueError as error:
            raise InvalidInput(f"{name}, line {line}: {error}") from error
    _check_one_clock(times_by_half, name)
    found.labels = sorted(dict.fromkeys(found.labels), key=lambda label: label.start_s)
    return found


def _check_one_clock(times_by_half: dict[str, list[float]], name: str) -> None:
    halves = [times for half, times in sorted(times_by_half.items()) if half]
    if any(min(later) < max(earlier) for earlier, later in itertools.pairwise(halves)):
        raise InvalidInput(f"{name} starts its clock again each half: count from the start of the recording")


def _noted_rows(text: str) -> Rows:
    """The rows of a list that has only a space after each time. None, unless it is such a list."""
    lines = [(number, tidied(line)) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    timed = itertools.dropwhile(lambda line: not line[1][:1].isdigit(), lines)
    notes = [(number, _NOTED.fullmatch(line)) for number, line in timed]
    rows = [(number, list(note.groups())) for number, note in notes if note]
    return rows if len(rows) == len(notes) else []


def _layout(rows: Rows) -> _Layout:
    layout = _Layout({})
    for index, (_, cells) in enumerate(rows[:LINES_BEFORE_HEADER]):
        times = [place for place, cell in enumerate(cells) if _is_time(cell)]
        if layout.header and (with_units := _with_units_row(layout, rows)) != layout:
            return with_units
        if times and layout.columns:
            break
        if 0 < len(times) <= 2 and not _follows_header(rows, index):
            named = [place for place, cell in enumerate(cells) if cell and place not in times]
            columns = dict(zip(("start", "end"), map(_Column, times), strict=False))
            columns["label"] = _Column(named[0] if named else max(times) + 1)
            return _Layout(columns, None, index, (False, len(times) + bool(named)))
        columns = _named_columns(cells)
        if {"start", "time"} & columns.keys() and len(columns) >= len(layout.columns):
            layout = _Layout(columns, cells, index + 1, (True, len(columns)))
    return layout


def _with_units_row(layout: _Layout, rows: Rows) -> _Layout:
    """Takes in a row such as `min,-` under the header."""
    units = [cell.lower().strip("()[]") for cell in rows[layout.first][1]]
    if not all(unit in ("", "-", *_UNITS) or re.fullmatch(_CLOCK_FORMAT, unit) for unit in units):
        return layout
    stated = {place: _Column(place, _UNITS[unit]) for place, unit in enumerate(units) if unit in _UNITS}
    columns = {role: stated.get(column.index, column) for role, column in layout.columns.items()}
    return layout._replace(columns=columns, first=layout.first + 1)


def _follows_header(rows: Rows, index: int) -> bool:
    """Under a header that we cannot read, a number may be anything."""
    return any(sum(map(bool, cells)) > 1 for _, cells in rows[:index])


def _named_columns(cells: list[str]) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for index, cell in enumerate(cells):
        plain = re.sub(_CLOCK_FORMAT, "", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell))
        words = re.findall(r"[a-z]+", plain.lower())
        if not words or len(words) > 4 or {"id", "no", "number"} & set(words) or set(cell) & set(DELIMITERS):
            continue
        unit_s = next((_UNITS[word] for word in words if word in _UNITS), None)
        role = next((role for role, names in _ROLES.items() if names & set(words)), None)
        if role is None and unit_s:
            role = "seconds" if unit_s == 1 and "time" in columns else "time"
        if role := {"in": "start", "name": "label"}.get(" ".join(words), role):
            columns.setdefault(role, _Column(index, unit_s or 1))
    return columns


def _is_time(cell: str) -> bool:
    try:
        parse_span(cell)
    except ValueError:
        return False
    return True


def _add_row(
    found: LabelFile, cells: list[str], columns: dict[str, _Column], point_may_group: bool
) -> tuple[str, float]:
    """Returns the row's half, if it names one, and its time."""
    values = {role: cells[column.index] for role, column in columns.items() if column.index < len(cells)}
    spans = {
        role: parse_span(value, columns[role].unit_s, point_may_group=point_may_group)
        for role, value in values.items()
        if value and role not in ("label", "verdict", "half")
    }
    if not (span := spans.get("start") or spans.get("time")):
        raise ValueError("it has no time")
    start_s, end_s = span
    if "seconds" in spans and "start" not in spans and columns["time"].unit_s == 60:
        start_s = end_s = start_s + spans["seconds"][0]
    if "end" in spans:
        end_s = spans["end"][0]
    elif "duration" in spans:
        end_s = start_s + spans["duration"][0]
    if end_s < start_s:
        raise ValueError("it ends before it starts")
    name, verdict = values.get("label", ""), values.get("verdict", "")
    verdict = unicodedata.normalize("NFKC", verdict).lower().rstrip(".!")
    if len(name) > MAX_LABEL_LENGTH:
        raise ValueError(f"its label is over {MAX_LABEL_LENGTH} characters: is a quote left open?")
    if verdict not in _GOOD | _BAD:
        raise ValueError(f"the verdict {verdict[:40]!r} is neither good nor bad")
    if verdict in _BAD or name.lower() in _BAD_LABELS:
        found.bad_clips.append((start_s, end_s))
    else:
        named = name if name.lower() not in ("", "highlight") else None
        found.labels.append(Label(named, start_s, end_s, highlight=name.lower() not in _PLAIN_LABELS))
    return values.get("half", ""), start_s
