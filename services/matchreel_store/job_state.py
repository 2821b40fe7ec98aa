"""How a job's state follows its steps. Callers hold the job's row lock."""

from datetime import datetime

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from matchreel_store.announcing import announce_job
from matchreel_store.errors import Failure
from matchreel_store.metrics import record_metric
from matchreel_store.tables.jobs import Job, JobState
from matchreel_store.tables.steps import Step

# Until the recording is probed nobody knows how much work follows, so those steps get a fixed share.
_PREPARING_PERCENT = 5
FETCH_PHASE, PREPARE_PHASE = 0, 1


def now(session: Session) -> datetime:
    """By Postgres's clock, the only one that all machines share."""
    return session.execute(select(func.clock_timestamp())).scalar_one()


def step_started(session: Session, job: Job, step: Step) -> None:
    job.stage = step.stage
    if job.state == "queued":
        job.state, job.started_at = "processing", job.started_at or step.started_at
        announce_job(session, job, step.started_at or now(session))


def show_progress(session: Session, job: Job) -> None:
    is_preparing = Step.phase <= PREPARE_PHASE
    share_done = func.sum(Step.cost * Step.progress) / func.greatest(func.sum(Step.cost), 1e-9)
    shares = select(is_preparing, share_done).where(Step.subject_id == job.id).group_by(is_preparing)
    percent = sum(
        share * (_PREPARING_PERCENT if preparing else 99 - _PREPARING_PERCENT)
        for preparing, share in session.execute(shares)
    )
    job.percent = max(job.percent, int(percent))


def open_next_phase(session: Session, job: Job) -> None:
    """Readies the earliest phase that has steps left."""
    own = Step.subject_id == job.id
    earliest = select(func.min(Step.phase)).where(own, Step.state != "done").scalar_subquery()
    waiting = update(Step).where(own, Step.state == "waiting", Step.phase == earliest)
    session.execute(
        waiting.values(state="ready", due_at=func.now()).execution_options(synchronize_session=False)
    )


def finish(session: Session, job: Job, state: JobState, failure: Failure | None = None) -> None:
    """Ends a job. Its running steps learn of it at their next heartbeat."""
    ended_at = now(session)
    left = update(Step).where(Step.subject_id == job.id, Step.state.in_(("waiting", "ready", "running")))
    session.execute(left.values(state="canceled", leased_until=None))
    job.state, job.finished_at = state, ended_at
    job.stage, job.error = (failure.stage, failure.model_dump()) if failure else (None, None)
    announce_job(session, job, ended_at)
    record_metric(session, "jobs_finished", state)
