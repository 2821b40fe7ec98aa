"""A step is claimed with a lease, renewed while it runs, and recorded once.

A holder proves itself by the attempt number that its claim gave it. So a worker that was taken for
dead, or that got a message twice, can record nothing. Locks are always taken job first, then step.
"""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel.errors import DiskFull
from matchreel_store import job_state
from matchreel_store.database import transaction
from matchreel_store.endings import work_ended
from matchreel_store.errors import Failure, StorageUnavailable, WorkerLost
from matchreel_store.logs import log
from matchreel_store.metrics import record_metric
from matchreel_store.settings import service_settings
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.steps import Step

Record = Callable[[Session], None]

_LONGEST_PAUSE_S, _LONGEST_STREAM_PAUSE_S = 20, 2
# An outage of storage is not the step's fault, and gets its own, far larger allowance: two hours or more.
_MAX_OUTAGES = 360


def claim(step_id: int, worker: str) -> Step | None:
    """None if the step is done, taken, canceled or not yet due."""
    with transaction() as session:
        step, job = _lock(session, step_id)
        now = job_state.now(session)
        if step is None or step.state != "ready" or step.due_at > now:
            return None
        step.state, step.worker, step.started_at = "running", worker, now
        step.attempts += 1
        step.leased_until = now + _lease()
        if job:
            job_state.step_started(session, job, step)
        return step


def renew(held: Step, progress: float) -> bool:
    """False once the step is no longer the caller's."""
    with transaction() as session:
        step, job = _lock_held(session, held)
        if step:
            step.leased_until, step.progress = func.clock_timestamp() + _lease(), progress
        if job:
            job.stage = held.stage
            job_state.show_progress(session, job)
        return step is not None


def is_held(session: Session, held: Step) -> bool:
    """For a step that records as it goes. It then stays the caller's to the end of the transaction."""
    return _lock_held(session, held)[0] is not None


def complete(held: Step, record: Record | None) -> bool:
    """Runs `record` in the transaction that marks the step done, if the step is still the caller's."""
    with transaction() as session:
        step, job = _lock_held(session, held)
        if step is None:
            return False
        assert step.started_at
        now = job_state.now(session)
        step.state, step.leased_until, step.progress, step.finished_at = "done", None, 1, now
        took_s = (now - step.started_at).total_seconds()
        if job:
            job.stage_s = job.stage_s | {step.stage: round(job.stage_s.get(step.stage, 0) + took_s, 3)}
        if record:
            record(session)
        if job:
            job_state.show_progress(session, job)
            job_state.open_next_phase(session, job)
        else:
            work_ended(session, step)
        record_metric(session, "stage_seconds", step.stage, took_s)
        return True


def fail(held: Step, failure: Failure) -> None:
    with transaction() as session:
        step, job = _lock_held(session, held)
        if step:
            _retry_or_give_up(session, step, job, failure)


def hand_back(held: Step) -> None:
    """Frees a step for another worker, at no cost to its allowance of faults."""
    with transaction() as session:
        step, _ = _lock_held(session, held)
        if step:
            _make_ready(step, pause_s=0)


def expire_leases() -> None:
    # Nobody could renew while Postgres was down, so after a restart all get one more lease's time.
    overdue = func.greatest(Step.leased_until, func.pg_postmaster_start_time() + _lease()) < func.now()
    with transaction() as session:
        lapsed = session.scalars(select(Step).where(Step.state == "running", overdue)).all()
    for held in lapsed:
        with transaction() as session:
            step, job = _lock_held(session, held)
            if step and step.leased_until == held.leased_until:
                message = "the worker died or stopped answering while it ran this step"
                failure = Failure(code=WorkerLost.code, stage=step.stage, message=message, retryable=True)
                log.warning("lease expired", job_id=step.job_id, stage=step.stage, worker=step.worker)
                _retry_or_give_up(session, step, job, failure)


def _retry_or_give_up(session: Session, step: Step, job: Job | None, failure: Failure) -> None:
    # A stream goes on without us, so it is tried again sooner, and outlasts a full disk too.
    is_stream = step.queue == "live"
    if failure.code == StorageUnavailable.code or (is_stream and failure.code == DiskFull.code):
        step.outages += 1
    else:
        step.faults += 1
    step.error = failure.model_dump()
    if failure.retryable and step.faults < service_settings().max_faults and step.outages < _MAX_OUTAGES:
        longest_s = _LONGEST_STREAM_PAUSE_S if is_stream else _LONGEST_PAUSE_S
        _make_ready(step, pause_s=min(2 ** (step.faults + step.outages - 1), longest_s))
    else:
        step.state, step.leased_until, step.finished_at = "failed", None, job_state.now(session)
        if job:
            job_state.finish(session, job, "failed", failure)
        else:
            work_ended(session, step)
    record_metric(session, "step_failures", f"{step.stage} {failure.code}")


def _make_ready(step: Step, pause_s: float) -> None:
    step.state, step.leased_until, step.sent_at, step.progress = "ready", None, None, 0
    step.due_at = func.now() + timedelta(seconds=pause_s)


def _lease() -> timedelta:
    return timedelta(seconds=service_settings().lease_s)


def _lock(session: Session, step_id: int) -> tuple[Step | None, Job | None]:
    """The step, and the job if the step drives it."""
    job_id = select(Step.job_id).where(Step.id == step_id).scalar_subquery()
    job = session.scalar(select(Job).where(Job.id == job_id).with_for_update(key_share=True))
    step = session.get(Step, step_id, with_for_update=True)
    return step, job if step and step.drives_job else None


def _lock_held(session: Session, held: Step) -> tuple[Step | None, Job | None]:
    step, job = _lock(session, held.id)
    return (
        (step, job) if step and step.state == "running" and step.attempts == held.attempts else (None, None)
    )
