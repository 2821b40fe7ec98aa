"""Orders for a tenant's own model, and the reviewed jobs that it learns from."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from matchreel_store.dispatch import enqueue
from matchreel_store.errors import Conflict
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Feedback, Training
from matchreel_store.tables.steps import IS_OPEN, Step
from matchreel_store.tables.tenants import Tenant

LEAST_MATCHES = 3
_LATEST_JOBS = 200


class NotEnoughFeedback(Conflict):
    code = "not_enough_feedback"


class Scores(BaseModel):
    """On the jobs in `held_out`, against the highlights that editors kept or added."""

    precision: float | None
    recall: float | None
    f1: float | None
    coverage: float | None
    goals: int | None = Field(default=None, description="Those that editors kept or added.")
    goals_found: int | None = Field(default=None, description="Those of them that lie in a clip.")


class TrainingReport(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    format: Literal[1] = 1
    model_id: str = Field(description="The new model. It is kept even if it is not promoted.")
    current_model_id: str | None = Field(description="What it was compared with; null for the built-in one.")
    promoted: bool
    reason: str
    trained_on: list[str] = Field(description="Jobs.")
    held_out: list[str] = Field(
        description="The jobs that both are scored on, the new one by cross-validation."
    )
    skipped: dict[str, str] = Field(default={}, description="Jobs that could not be learned from, and why.")
    new: Scores
    current: Scores
    p_value: float | None = Field(default=None, description="The chance of such a gain in F1 by luck alone.")


def reviewed_jobs(session: Session, tenant_id: str, sport: str | None) -> list[Job]:
    """The latest reviewed job of each recording, leaving out searches and the papers' recipes."""
    query = select(Job).where(
        Job.tenant_id == tenant_id,
        Job.id.in_(select(Feedback.job_id).filter_by(tenant_id=tenant_id)),
        *([Job.summary["sport"].as_string() == sport] if sport else []),
    )
    latest: dict[str, Job] = {}
    for job in session.scalars(query.order_by(Job.id.desc()).limit(_LATEST_JOBS)):
        if job.options["recipe"] == "default" and not job.options["look_for"]:
            latest.setdefault(job.joined_id or job.upload_id, job)
    return list(latest.values())


def order_training(session: Session, tenant_id: str, sport: str | None) -> Training:
    session.get(Tenant, tenant_id, with_for_update={"key_share": True})  # One order at a time.
    if session.scalar(select(exists().where(Step.tenant_id == tenant_id, IS_OPEN, Step.task == "train"))):
        raise Conflict("a training is under way: wait for it to end")
    sports = Counter((job.summary or {})["sport"] for job in reviewed_jobs(session, tenant_id, sport))
    sport, count = sports.most_common(1)[0] if sports else (sport, 0)
    if count < LEAST_MATCHES:
        raise NotEnoughFeedback(
            f"training needs {LEAST_MATCHES} reviewed matches of one sport, and has {count}"
        )
    training_id = new_id("trn")
    step = enqueue(session, "train", tenant_id=tenant_id, subject_id=training_id)
    training = Training(id=training_id, tenant_id=tenant_id, step=step, sport=sport)
    session.add(training)
    session.flush()
    return training
