"""What an evaluation shows in a terminal."""

from rich.console import Console
from rich.table import Table

from matchreel.detectors.clips import MAX_CLIP_S
from matchreel.evaluation.details import ON_TIME_S
from matchreel.evaluation.report import Estimate, Group, LiveScores, Report, Scores
from matchreel.evaluation.scoring import COVERAGE_BUDGET, MAX_MEAN_CLIP_S
from matchreel_cli.display import printable
from matchreel_cli.training_display import clip_table

_FIGURES = {
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "coverage": "Coverage",
    "recall_at_budget": f"Recall within {COVERAGE_BUDGET:.1%} coverage",
    "goal_recall": "Goals inside a clip",
    "goal_f1": "F1 of clips named goal",
    "replays_taken": "Goals named again in replay",
    "goal_talk_taken": "Talk of goals taken for one",
    "penalty_goals_named": "Scored penalties named goal",
    "named_right": "Events named right",
    "on_time": f"Instants within {ON_TIME_S} s",
    "bad_coverage": "Bad coverage",
    "editor_share": "Editor's seconds in the reel",
    "mean_clip_s": "Mean clip",
    "max_clip_s": "Longest clip",
}


def print_report(report: Report) -> None:
    stdout = Console(markup=False, highlight=False, emoji=False)
    title = f"{report.data}: sport {report.sport}, recipe {report.recipe}, model {report.model}"
    stdout.print(printable(title), style="bold", soft_wrap=True)
    notes = list(report.notes)
    if report.clips is not None:
        stdout.print("AUC / balanced accuracy:", clip_table(report.clips))
    if detector := report.detector:
        stdout.print("In brackets: 95% intervals, by bootstrap over matches.\n")
        live = {"live, final": report.live.final} if report.live else {}
        stdout.print(_figure_table({"detector": detector, **live, **report.baselines}))
        if report.live:
            stdout.print("", _delay_table(report.live))
            stdout.print(f"Retracted, of {report.live.found} found: {_cell(report.live.retracted)}")
        for kind, groups in (("Event", detector.by_event), ("Language", detector.by_language)):
            if groups:
                stdout.print("", _group_table(kind, groups))
        if not detector.keeps_length_rule:
            notes.append(
                "These figures do not count: long clips flatter F1, so none may be over "
                f"{MAX_CLIP_S:g} s, nor their mean over {MAX_MEAN_CLIP_S:g} s."
            )
    for note in notes:
        stdout.print(printable(note), style="yellow", soft_wrap=True)


def _figure_table(systems: dict[str, Scores]) -> Table:
    table = Table("", *systems, box=None, pad_edge=False)
    for count in ("matches", "events", "clips"):
        table.add_row(count.capitalize(), *(str(getattr(scores, count)) for scores in systems.values()))
    for figure, label in _FIGURES.items():
        if any(figure in scores.figures for scores in systems.values()):
            row = [
                _cell(scores.figures.get(figure), figure.endswith("_s"), interval=name == "detector")
                for name, scores in systems.items()
            ]
            table.add_row(label, *row)
    for place, column in enumerate(table.columns):
        column.no_wrap, column.overflow = place == 1, "fold"
    return table


def _delay_table(live: LiveScores) -> Table:
    table = Table("In a highlight within", "Goals", "All events", box=None, pad_edge=False)
    for delay_s, events in live.events_within_s.items():
        table.add_row(f"{delay_s} s", _cell(live.goals_within_s.get(delay_s)), _cell(events))
    return table


def _group_table(kind: str, groups: dict[str, Group]) -> Table:
    table = Table(kind, "Events", "Recall", box=None, pad_edge=False)
    for name, group in groups.items():
        table.add_row(printable(name), str(group.events), _cell(group.recall))
    return table


def _cell(estimate: Estimate | None, in_seconds: bool = False, interval: bool = True) -> str:
    if estimate is None:
        return "-"
    if in_seconds:
        return f"{estimate.value:.1f} s"
    if not interval or estimate.low is None or estimate.high is None:
        return f"{estimate.value:.1%}"
    return f"{estimate.value:.1%} ({estimate.low * 100:.1f}-{estimate.high * 100:.1f})"
