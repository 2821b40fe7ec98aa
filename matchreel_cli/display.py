"""What the commands show in a terminal."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from matchreel.core.text import clock

if TYPE_CHECKING:
    from matchreel.results import Result

console = Console(stderr=True, markup=False, highlight=False, emoji=False)
_MOST_COMMENTARY = 160


def progress_bars() -> Progress:
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    return Progress(*columns, console=console, refresh_per_second=4, disable=not console.is_terminal)


def match_name(names: Sequence[str]) -> str:
    return " + ".join(names) if len(names) < 4 else f"{names[0]} + {len(names) - 1} more"


def print_result(name: str, result: Result) -> None:
    stdout = _stdout()
    count = len(result.highlights)
    covered = sum(clip.end_s - clip.start_s for clip in result.highlights) / result.duration_s
    found = f"{count} highlight{'s' * (count != 1)}, {covered:.0%} of" if count else "no highlights in"
    stdout.print(printable(f"{name}: {found} {clock(result.duration_s)}"), style="bold", soft_wrap=True)
    if count:
        table = Table("#", "Clip", "Peak", "Score", "Event", "Title", "Commentary", box=None, pad_edge=False)
        if result.files:
            table.add_column("Starts in")
        for number, clip in enumerate(result.highlights, start=1):
            begun = [file for file in result.files if file.start_s <= clip.start_s]
            table.add_row(
                str(number),
                f"{clock(clip.start_s)}-{clock(clip.end_s)}",
                clock(clip.peak_s),
                f"{clip.score:.2f}",
                printable(clip.event or "-"),
                printable(clip.title or "-"),
                printable(_middle(clip.commentary)),
                *(printable(f"{file.name} {clock(clip.start_s - file.start_s)}") for file in begun[-1:]),
            )
        stdout.print(table)
    if board := result.scoreboard:
        first, last = ("-".join(map(str, board.changes[place].score)) for place in (0, -1))
        score = first if len(board.changes) == 1 else f"from {first} to {last}"
        console.print(printable(f"Scoreboard: {' v '.join(board.teams or ())} {score}"), style="dim")
    if result.breaks:
        spans = ", ".join(f"{clock(span.start_s)}-{clock(span.end_s)}" for span in result.breaks)
        console.print(f"Left out as adverts, music or studio talk: {spans}", style="dim")
    ran = [signal for signal, report in result.signals.items() if report.status == "ran"]
    console.print(f"Signals: {', '.join(ran) or 'none'}", style="dim")
    for warning in result.warnings:
        console.print(warning, style="yellow", soft_wrap=True)


def print_found(results: Sequence[dict[str, Any]]) -> None:
    table = Table("Job", "File", "At", "Title", "Commentary", box=None, pad_edge=False)
    table.columns[0].min_width = len(results[0]["job_id"])  # It is there to be copied.
    for it in results:
        title = it["title"] or it["event"] or "-"
        cells = it["job_id"], it["filename"], clock(it["start_s"]), title, _middle(it["text"])
        table.add_row(*map(printable, cells))
    _stdout().print(table)


def print_usage(days: Sequence[dict[str, Any]]) -> None:
    table = Table("Day", "Minutes analysed", "Live", "Rendered", "Stored", box=None, pad_edge=False)
    for day in days:
        minutes = (f"{day[f'{kind}_minutes']:.1f}" for kind in ("analysed", "live", "rendered"))
        table.add_row(day["day"], *minutes, decimal(day["stored_bytes"]))
    _stdout().print(table)


def _stdout() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def _middle(text: str) -> str:
    spare = (len(text) - _MOST_COMMENTARY) // 2
    return text if spare <= 0 else " ".join(["...", *text[spare:-spare].split()[1:-1], "..."])


def printable(text: str) -> str:
    """Captions and file names must not be able to send the terminal commands."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)
