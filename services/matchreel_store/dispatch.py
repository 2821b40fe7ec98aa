"""Decides which steps go to Redis, and how urgently.

Each tenant's unfinished work stands in a line, by priority and then age. Only the head of the line is
sent, and a job's place in the line is its messages' priority. So the first job of every tenant goes
ahead of the second job of any.
"""

from functools import partial
from itertools import groupby

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel_store.broker import LANES, send_phase
from matchreel_store.database import after_commit, transaction
from matchreel_store.logs import log
from matchreel_store.settings import service_settings
from matchreel_store.tables.steps import IS_OPEN, Step

IS_UNSENT = (Step.state == "ready") & Step.sent_at.is_(None) & (Step.due_at <= func.now())
# Above every job's, since a person is usually waiting for it.
_SIDE_WORK_PRIORITY = 100


def enqueue(
    session: Session,
    task: str,
    *,
    tenant_id: str,
    subject_id: str,
    job_id: str | None = None,
    queue: str = "cpu",
    priority: int = _SIDE_WORK_PRIORITY,
) -> Step:
    """Adds one step, sent once the transaction commits. With a `job_id` it is deleted with that job."""
    step = Step(
        tenant_id=tenant_id,
        job_id=job_id,
        subject_id=subject_id,
        task=task,
        stage=task,
        queue=queue,
        priority=priority,
    )
    session.add(step)
    session.flush()
    dispatch_after_commit(session, tenant_id)
    return step


def dispatch_after_commit(session: Session, tenant_id: str) -> None:
    if tenant_id not in (tenants := session.info.setdefault("tenants_to_dispatch", set())):
        tenants.add(tenant_id)
        after_commit(session, partial(dispatch, tenant_id))


def dispatch(tenant_id: str) -> None:
    """Sends what is ready. It never fails its caller: the sweep sends whatever this could not."""
    try:
        for _, phase in groupby(_take_unsent(tenant_id), key=lambda step: step.subject_id):
            send_phase(list(phase))
    except Exception as error:  # Celery reports an outage of Redis by many classes, RuntimeError among them.
        log.warning("steps are left for the sweep to send", tenant_id=tenant_id, reason=repr(error))


def _take_unsent(tenant_id: str) -> list[Step]:
    line = (
        select(Step.subject_id, Step.priority)
        .where(Step.tenant_id == tenant_id, IS_OPEN)
        .distinct()
        .order_by(Step.priority.desc(), Step.subject_id)
        .limit(service_settings().jobs_at_once)
    )
    with transaction() as session:
        places = {subject_id: place for place, subject_id in enumerate(session.scalars(line))}
        unsent = select(Step, func.now()).where(Step.subject_id.in_(places), IS_UNSENT)
        steps = []
        for step, now in session.execute(unsent.with_for_update(skip_locked=True)):
            step.sent_at, step.lane = now, min(places[step.subject_id], LANES[-1])
            steps.append(step)
    return sorted(steps, key=lambda step: (places[step.subject_id], step.id))
