"""What an evaluation finds. It is saved as report.json."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field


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
    clips: dict[str, dict[str, Any]] | None = Field(
        default=None,
        description="For folders of clips, in place of the rest: each signal's AUC and accuracy.",
    )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "report.json").write_text(self.model_dump_json(indent=2), encoding="utf-8")
        if self.detector:
            from matchreel.evaluation.plot import plot_recall

            plot_recall({"detector": self.detector, **self.baselines}, folder / "recall.png")
