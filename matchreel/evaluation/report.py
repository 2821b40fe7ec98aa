"""What an evaluation finds. It is saved as report.json and recall.png."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from matchreel.core.files import replacing_files, require_writable
from matchreel.errors import InvalidInput, explaining_files
from matchreel.evaluation.scoring import COVERAGE_BUDGET

_FIGURES, _PLOT = "report.json", "recall.png"
DELAYS_S = (4, 6, 8, 10, 15, 30, 60, 120)


class Estimate(BaseModel):
    value: float
    low: float | None = Field(description="With `high`, the 95% interval. One match gives none.")
    high: float | None


class Group(BaseModel):
    events: int
    recall: Estimate


class ScoreBand(BaseModel):
    """In a calibrated model, `mean_score` and `precision` agree."""

    low: float
    high: float
    clips: int
    mean_score: float
    precision: float


class Scores(BaseModel):
    """For one way of choosing clips."""

    matches: int
    recordings: int
    clips: int
    events: int
    figures: dict[str, Estimate] = Field(description="Those that the data leaves undefined are left out.")
    keeps_length_rule: bool
    by_event: dict[str, Group]
    by_language: dict[str, Group]
    calibration: list[ScoreBand]
    curve: list[tuple[float, float]] = Field(description="Coverage and recall, taking clips best first.")


class LiveScores(BaseModel):
    """For the recordings replayed as streams."""

    final: Scores
    found: int = Field(description="The highlights that were announced.")
    retracted: Estimate | None = Field(description="The share of those that were taken back.")
    goals_within_s: dict[int, Estimate] = Field(description="The share that a highlight held by each delay.")
    events_within_s: dict[int, Estimate]


class Report(BaseModel):
    format: int = 1
    data: str
    sport: str
    recipe: str
    model: str
    seed: int
    seen_in_training: bool = Field(default=False, description="If true, the figures are no fair test.")
    notes: list[str] = []
    matches: list[str] = []
    detector: Scores | None = None
    baselines: dict[str, Scores] = {}
    live: LiveScores | None = None
    clips: dict[str, dict[str, Any]] | None = Field(
        default=None,
        description="For folders of clips, in place of the rest: each signal's AUC and accuracy.",
    )

    @explaining_files()
    def save(self, folder: Path) -> None:
        check_report_folder(folder)
        with replacing_files(folder) as drafts:
            (drafts / _FIGURES).write_text(self.model_dump_json(indent=2), encoding="utf-8")
            if self.detector:
                _plot_recall({"detector": self.detector, **self.baselines}, drafts / _PLOT)
        if not self.detector:
            (folder / _PLOT).unlink(missing_ok=True)  # It would be an earlier report's.


def check_report_folder(folder: Path) -> None:
    """Only an earlier report may be replaced: a transcript or a still could have one of these names."""
    require_writable(folder)
    if taken := [name for name in (_FIGURES, _PLOT) if (folder / name).exists()]:
        try:
            Report.model_validate_json((folder / _FIGURES).read_bytes())
        except FileNotFoundError, ValidationError:
            raise InvalidInput(
                f"{folder / taken[0]} exists and is no part of a report, so it was left as it is: "
                "choose another folder"
            ) from None


def _plot_recall(systems: Mapping[str, Scores], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, scores in systems.items():
        label = f"{name} ({scores.matches} match{'es' * (scores.matches != 1)})"
        axes.plot(*zip(*scores.curve, strict=True), label=label, marker="o", markevery=[-1])
    axes.axvline(COVERAGE_BUDGET, color="grey", ls=":", label=f"{COVERAGE_BUDGET:.1%} coverage")
    axes.set(xlabel="Coverage, taking clips best first", ylabel="Recall", xlim=(0, None), ylim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)
