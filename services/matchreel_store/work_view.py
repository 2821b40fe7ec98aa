"""How work that is one step, such as a render or a training, is getting on."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from matchreel_store.errors import Failure
from matchreel_store.tables.publishing import Render, Training
from matchreel_store.trainings import TrainingReport

_STATES = {"running": "processing", "done": "succeeded", "failed": "failed", "canceled": "failed"}


class WorkView(BaseModel):
    id: str
    state: Literal["queued", "processing", "succeeded", "failed"]
    percent: int = Field(ge=0, le=100)
    created_at: datetime
    finished_at: datetime | None
    error: Failure | None


def progress_of(work: Render | Training) -> dict[str, Any]:
    state = _STATES.get(work.step.state, "queued")
    return {
        "id": work.id,
        "state": state,
        "percent": int(100 * work.step.progress),
        "created_at": work.created_at,
        "finished_at": work.step.finished_at,
        "error": work.step.error if state == "failed" else None,
    }


class TrainingView(WorkView):
    sport: str
    report: TrainingReport | None

    @classmethod
    def of(cls, training: Training) -> Self:
        return cls(**progress_of(training), sport=training.sport, report=training.report)
