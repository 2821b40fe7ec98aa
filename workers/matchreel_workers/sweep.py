"""Sends again whatever is neither done, leased nor waiting in Redis."""

from datetime import datetime, timedelta

from sqlalchemy import func, select, update

from matchreel_store.broker import oldest_waiting
from matchreel_store.database import transaction
from matchreel_store.dispatch import IS_UNSENT, dispatch
from matchreel_store.leases import expire_leases
from matchreel_store.logs import log
from matchreel_store.tables.steps import IS_OPEN, Step

# Time for a message to get from its sender into Redis, or from Redis to its claim.
_IN_TRANSIT = timedelta(seconds=10)


def sweep() -> None:
    expire_leases()
    _forget_lost_messages()
    with transaction() as session:
        tenant_ids = session.scalars(select(Step.tenant_id).where(IS_OPEN, IS_UNSENT).distinct()).all()
    for tenant_id in tenant_ids:
        dispatch(tenant_id)


def _forget_lost_messages() -> None:
    """A Redis list is first in, first out: what was sent before its oldest message is no longer in it.

    So a long queue is never mistaken for a loss, and no message is sent twice for waiting.
    """
    unclaimed = (IS_OPEN, Step.state == "ready", Step.sent_at < func.now() - _IN_TRANSIT)
    with transaction() as session:
        lists = session.execute(select(Step.queue, Step.message_priority).where(*unclaimed).distinct()).all()
    for queue, priority in lists:
        lost = select(Step.id).where(*unclaimed, Step.queue == queue, Step.message_priority == priority)
        if (oldest := oldest_waiting(queue, priority or 0)) is not None:
            if "sent_at" not in oldest:
                continue
            lost = lost.where(Step.sent_at < datetime.fromisoformat(oldest["sent_at"]) - _IN_TRANSIT)
        unsend = update(Step).where(Step.id.in_(lost.with_for_update(skip_locked=True))).values(sent_at=None)
        with transaction() as session:
            if job_ids := session.scalars(unsend.returning(Step.job_id)).all():
                log.warning("messages were lost, and go again", queue=queue, job_ids=job_ids[:20])
