"""Tables as a person types them, or a spreadsheet or a program saves them."""

import csv
import json
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from matchreel.core.text import tidied
from matchreel.errors import InvalidInput

DELIMITERS = ",;\t|"
LINES_BEFORE_HEADER = 50

# StringIO would copy the text, at four bytes a character.
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")

Rows = list[tuple[int, list[str]]]
"""Each row's line number and cells."""
Headings = Mapping[str, Collection[str]]
"""For each field, what its column may be called, in lower case and in order of preference."""


class Record(NamedTuple):
    place: str
    """For messages, such as `line 4`."""
    fields: dict[str, str]
    """Only those that are filled in."""


def csv_rows(text: str, delimiter: str) -> Rows:
    """Without empty rows, comments and Markdown's fences. Raises csv.Error."""
    return list(_each_row(text, delimiter))


def _each_row(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line[0] for line in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, list(map(tidied, cells))) for cells in reader)
    return (
        (line, cells)
        for line, cells in rows
        if any(cell.strip(DELIMITERS + " ") for cell in cells) and not cells[0].startswith(("# ", "```"))
    )


def read_records(text: str, name: str, headings: Headings, needed: Collection[str]) -> list[Record]:
    """The rows of a CSV, or the objects of JSON or JSON Lines. A header names one of `needed` at least."""
    return list(each_record(text, name, headings, needed))


def each_record(text: str, name: str, headings: Headings, needed: Collection[str]) -> Iterator[Record]:
    """As `read_records`, for a CSV whose rows are too many to hold."""
    if not text or text.isspace():
        raise InvalidInput(f"{name} is empty")
    # A code fence or a comment may come before it.
    if opening := re.match(r'\s*(?:(?:```|//).*\n\s*)?(?=\{|\[\s*[\[\]{"])', text):
        values = _json_values(text[opening.end() :].rstrip().removesuffix("```"), name)
        yield from _json_records(values, headings, needed)
        return
    try:
        yield from _csv_records(text, name, headings, needed)
    except csv.Error as error:
        raise InvalidInput(f"{name} is not CSV: {error}") from error


def _csv_records(text: str, name: str, headings: Headings, needed: Collection[str]) -> Iterator[Record]:
    headers = [
        (delimiter, index, columns)
        for delimiter in DELIMITERS
        for index, (_, cells) in enumerate(islice(_each_row(text, delimiter), LINES_BEFORE_HEADER))
        if not (columns := _columns(cells, headings)).keys().isdisjoint(needed)
    ]
    if not headers:
        raise InvalidInput(f"{name} has no header with a column called {' or '.join(map(repr, needed))}")
    delimiter, index, columns = max(headers, key=lambda header: len(header[2]))
    rows = islice(_each_row(text, delimiter), index, None)
    _, header = next(rows)
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InvalidInput(
                f"{name}, line {line}: it has more cells than the header: put quotes around any comma"
            )
        if cells != header and not re.fullmatch(r"[-=: ]*", "".join(cells)):
            yield Record(f"line {line}", _fields(cells, columns))


def _columns(cells: list[str], headings: Headings) -> dict[str, int]:
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])|\([^()]*\)|\[[^][]*\]", " ", cell[:100]).lower() for cell in cells)
    plain = [" ".join(re.sub(r"[-_.*:'\"]|^#(?=.)", " ", cell).split()) for cell in spaced]
    found = {field: [name for name in names if name in plain] for field, names in headings.items()}
    return {field: plain.index(names[0]) for field, names in found.items() if names}


def _fields(cells: list[str], columns: dict[str, int]) -> dict[str, str]:
    filled = {field: cells[index] for field, index in columns.items() if index < len(cells)}
    blanks = ("", "-", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n")
    return {field: cell for field, cell in filled.items() if cell.lower() not in blanks}


def _json_values(text: str, name: str) -> Any:
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in text.splitlines() if line.strip()]
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not valid JSON: {error}") from error


def _json_records(values: Any, headings: Headings, needed: Collection[str]) -> Iterator[Record]:
    """The innermost objects that have a needed field. Each takes what it lacks from those around it."""
    pending: list[tuple[Any, dict[str, str]]] = [(values, {})]
    count = 0
    while pending:
        value, outer = pending.pop()
        if isinstance(value, list):
            pending += ((item, outer) for item in reversed(value))
        elif isinstance(value, dict):
            cells = {key: _json_cell(item) for key, item in value.items() if not isinstance(item, list)}
            fields = _fields(list(cells.values()), _columns(list(cells), headings))
            lists = [item for item in value.values() if _holds_objects(item)]
            if lists and fields.keys().isdisjoint(needed):
                pending += ((item, outer | fields) for item in reversed(lists))
            elif fields:
                count += 1
                yield Record(f"entry {count}", outer | fields)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(it, dict) for it in value))


def _json_cell(value: Any) -> str:
    """Of an object such as {"id": 9, "name": "Arsenal"}, the name."""
    if isinstance(value, dict):
        value = value.get("name")
    return "" if value is None or isinstance(value, dict | list) else tidied(str(value))
