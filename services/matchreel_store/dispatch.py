"""Decides which steps go to Redis, and how urgently.

Each tenant's unfinished work stands in a line, by priority and then age. Only the head of the line is
sent, and a job's place in the line is its messages' priority. So the first job of every tenant goes
ahead of the second job of any.

That is fair only while steps are short. A render, a training or a download from a slow server can hold its
slot for an hour, so these stand in no line: they are sent one for each slot that they may use, to one tenant
after another. A stream has a queue of its own, and is sent at once.
"""

from collections import Counter
from functools import partial
from itertools import groupby

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from matchreel_store.broker import MESSAGE_PRIORITIES, send_phase
from matchreel_store.database import after_commit, transaction
from matchreel_store.logs import log
from matchreel_store.settings import service_settings
from matchreel_store.tables.steps import IS_OPEN, Step
from matchreel_store.tables.tenants import Tenant
from matchreel_store.tables.upkeep import Worker
from matchreel_store.workers import IS_ALIVE

IS_UNSENT = (Step.state == "ready") & Step.sent_at.is_(None) & (Step.due_at <= func.now())
# Of renders and trainings. Above every job's, since a person is usually waiting for them.
_ORDER_PRIORITY = 100
_IS_LONG = (Step.priority == _ORDER_PRIORITY) & Step.stage.not_in(("export", "thumbnails")) | (
    Step.stage == "download"
)


def enqueue(
    session: Session, task: str, *, tenant_id: str, subject_id: str, job_id: str | None = None
) -> Step:
    """Adds a render's or a training's one step. With a `job_id` it is deleted with that job."""
    step = Step(
        tenant_id=tenant_id,
        job_id=job_id,
        subject_id=subject_id,
        task=task,
        stage=task,
        queue="cpu",
        priority=_ORDER_PRIORITY,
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
        with transaction() as session:
            steps = _take_streams(session, tenant_id) + _take_head_of_line(session, tenant_id)
            if session.scalar(
                select(exists().where(Step.tenant_id == tenant_id, IS_OPEN, _IS_LONG, IS_UNSENT))
            ):
                steps += _take_long_steps(session)
        for _, phase in groupby(steps, key=lambda step: step.subject_id):
            send_phase(list(phase))
    except Exception as error:  # Celery reports an outage of Redis by many classes, RuntimeError among them.
        log.warning("steps are left for the sweep to send", tenant_id=tenant_id, reason=repr(error))


def _take_streams(session: Session, tenant_id: str) -> list[Step]:
    unsent = select(Step, func.now()).where(
        Step.tenant_id == tenant_id, IS_OPEN, IS_UNSENT, Step.queue == "live"
    )
    steps = []
    for step, now in session.execute(unsent.with_for_update(skip_locked=True)):
        # One that is being taken up goes ahead of those that have not begun.
        step.sent_at, step.message_priority = now, MESSAGE_PRIORITIES[not step.attempts]
        steps.append(step)
    return steps


def _take_head_of_line(session: Session, tenant_id: str) -> list[Step]:
    line = (
        select(Step.subject_id, Step.priority)
        .where(Step.tenant_id == tenant_id, IS_OPEN, ~_IS_LONG, Step.queue != "live")
        .distinct()
        .order_by(Step.priority.desc(), Step.subject_id)
        .limit(service_settings().jobs_at_once)
    )
    places = {subject_id: place for place, subject_id in enumerate(session.scalars(line))}
    unsent = select(Step, func.now()).where(Step.subject_id.in_(places), IS_UNSENT)
    steps = []
    for step, now in session.execute(unsent.with_for_update(skip_locked=True)):
        step.sent_at, step.message_priority = now, min(places[step.subject_id], MESSAGE_PRIORITIES[-1])
        steps.append(step)
    return sorted(steps, key=lambda step: (places[step.subject_id], step.id))


def _take_long_steps(session: Session) -> list[Step]:
    """Of any tenant. Some slots are kept for jobs, and some of the rest for other tenants."""
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext("matchreel long steps"))))
    slots = session.scalar(select(func.sum(Worker.slots)).where(Worker.queue == "cpu", IS_ALIVE)) or 0
    most_in_all = _three_quarters(slots)
    is_under_way = (Step.state == "running") | Step.sent_at.is_not(None)
    held = Counter(session.scalars(select(Step.tenant_id).where(IS_OPEN, _IS_LONG, is_under_way)))
    steps = []
    while held.total() < most_in_all:
        at_limit = [tenant_id for tenant_id, count in held.items() if count >= _three_quarters(most_in_all)]
        next_in_turn = (
            select(Step, func.clock_timestamp())
            .join(Tenant, Tenant.id == Step.tenant_id)
            .where(IS_OPEN, _IS_LONG, IS_UNSENT, Step.tenant_id.not_in(at_limit))
            .order_by(Tenant.last_turn_at.nulls_first(), Step.id)
            .limit(1)
            .with_for_update(of=Step, skip_locked=True)
        )
        if (found := session.execute(next_in_turn).first()) is None:
            break
        step, now = found
        step.sent_at, step.message_priority = now, MESSAGE_PRIORITIES[0]
        session.execute(update(Tenant).filter_by(id=step.tenant_id).values(last_turn_at=now))
        held[step.tenant_id] += 1
        steps.append(step)
    return steps


def _three_quarters(slots: int) -> int:
    """Rounded down, so that one is always left over, unless there is only one."""
    return max(1, slots * 3 // 4)
