"""A job as users see it, from the API and in webhooks alike."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from matchreel_store.errors import Failure
from matchreel_store.tables.jobs import JobState
from matchreel_store.tables.publishing import RenderKind


class Timings(BaseModel):
    queued_s: float | None = Field(description="From its creation to its first step.")
    processing_s: float | None = Field(description="From its first step to its end.")
    stages_s: dict[str, float] = Field(description="Workers' time in each stage, summed over the chunks.")


class OutputView(BaseModel):
    kind: RenderKind
    options: dict[str, Any]
    state: Literal["waiting", "ordered", "succeeded", "failed", "canceled"] = Field(
        default="waiting", description="It waits until the job has succeeded."
    )
    render_id: str | None = Field(default=None, description="Once it is ordered.")
    error: Failure | None = None


class JobView(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    id: str
    state: JobState
    stage: str | None
    percent: int = Field(ge=0, le=100)
    filename: str
    upload_id: str
    upload_ids: list[str] = Field(description="All the match's files. The fields above are of the first.")
    source: str | None = Field(description="Its s3:// address, or its URL without the query.")
    captions_id: str | None
    captions_ids: list[str]
    chat_id: str | None
    player_count: int = Field(description="In the line-up that it was given.")
    feed_event_count: int
    options: dict[str, Any]
    model_id: str | None = Field(description="Null for the built-in model.")
    model_version: str | None
    priority: int
    metadata: dict[str, Any]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    timings: Timings
    duration_s: float | None = Field(description="The recording's length, once the job has succeeded.")
    highlight_count: int | None
    outputs: list[OutputView]
    error: Failure | None

    @classmethod
    def of(cls, job: Any) -> Self:
        """From a Job, or a plain row of its table."""
        derived = {
            "metadata": job.user_metadata,
            "upload_ids": [job.upload_id, *job.later_upload_ids],
            "captions_ids": [job.captions_id, *job.later_captions_ids] if job.captions_id else [],
            "player_count": len(job.players),
            "feed_event_count": len(job.feed),
            "duration_s": job.summary and job.summary["duration_s"],
            "timings": {
                "queued_s": _between(job.created_at, job.started_at),
                "processing_s": _between(job.started_at, job.finished_at),
                "stages_s": job.stage_s,
            },
        }
        return cls(
            **{name: getattr(job, name) for name in cls.model_fields if name not in derived}, **derived
        )


def _between(start: datetime | None, end: datetime | None) -> float | None:
    return round((end - start).total_seconds(), 3) if start and end else None
