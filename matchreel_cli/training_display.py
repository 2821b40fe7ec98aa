"""What training shows in a terminal."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import TaskID
from rich.table import Table

from matchreel.core.progress import OnTask
from matchreel.models.files import Bundle
from matchreel_cli.display import console, printable, progress_bars

_FIGURES = {"f1": "F1", "precision": "Precision", "recall": "Recall", "coverage": "Coverage"}


@contextmanager
def task_bars() -> Iterator[OnTask]:
    """A bar for each task or, with no terminal, a line."""
    tasks: dict[str, TaskID] = {}
    with progress_bars() as bars:

        def finish_earlier() -> None:
            for earlier in tasks.values():
                bars.update(earlier, completed=1)

        def report(task: str, fraction: float) -> None:
            if task not in tasks:
                finish_earlier()
                tasks[task] = bars.add_task(task, total=1)
                if bars.disable:
                    console.print(task)
            bars.update(tasks[task], completed=fraction)

        yield report
        finish_earlier()


def print_card(bundle: Bundle, path: Path) -> None:
    stdout, card = Console(markup=False, highlight=False, emoji=False), bundle.card
    stdout.print(f"Wrote {bundle.label} to {path}", style="bold", soft_wrap=True)
    stdout.print(printable(card.data), soft_wrap=True)
    if groups := card.figures.get("groups_left_out"):
        stdout.print("Each group left out in turn (AUC / balanced accuracy):", clip_table(groups))
    elif scored := card.figures.get("held_out"):
        stdout.print(f"Matches held out: {len(card.figures['held_out_matches'])}", _match_table(scored))
    else:
        stdout.print("Nothing was held out, so there are no figures.")
    for warning in _warnings(card.figures):
        console.print(warning, style="yellow", soft_wrap=True)
    defaults = {"sport": "general", "recipe": "default"}
    flags = [
        f" --{name} {shlex.quote(card.settings[name])}"
        for name in defaults
        if card.settings[name] != defaults[name]
    ]
    stdout.print(
        f"Use it: matchreel detect INPUT --out DIR --model {shlex.quote(str(path))}{''.join(flags)}",
        soft_wrap=True,
    )


def _warnings(figures: dict[str, Any]) -> Iterator[str]:
    if seen := figures.get("seen_by_earlier_models"):
        yield f"This is no fair test: an earlier model learnt from {seen} of the matches held out."
    f1 = {name: scored["f1"] or 0 for name, scored in figures.get("held_out", {}).items()}
    if f1.get("before", 0) > f1.get("this model", 0):
        yield "On the matches held out, this model does worse than the one that it would replace."


def clip_table(signals: dict[str, dict[str, Any]]) -> Table:
    table = Table("Group", *signals, box=None, pad_edge=False)
    for group in dict.fromkeys(group for signal in signals.values() for group in signal["groups"]):
        table.add_row(printable(group), *(_pair(signal["groups"].get(group)) for signal in signals.values()))
    table.add_row("mean", *map(_pair, signals.values()), style="bold")
    return table


def _pair(row: dict[str, Any] | None) -> str:
    return f"{row['auc']:.3f} / {row['balanced_accuracy']:.0%}" if row else "-"


def _match_table(scored: dict[str, dict[str, Any]]) -> Table:
    table = Table("", *scored, box=None, pad_edge=False)
    for key, title in _FIGURES.items():
        table.add_row(title, *("-" if it[key] is None else f"{it[key]:.1%}" for it in scored.values()))
    for event in scored["this model"]["recall_by_event"]:
        recalls = (f"{it['recall_by_event'][event]:.1%}" for it in scored.values())
        table.add_row(f"Recall: {printable(event)}", *recalls)
    return table
