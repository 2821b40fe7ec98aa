"""What a worker's main process does beside its tasks. None of it waits in a queue or needs a scheduler."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from redis import RedisError
from sqlalchemy import delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from matchreel.errors import MatchreelError
from matchreel.models.catalog import missing_weights
from matchreel_store.broker import oldest_waiting
from matchreel_store.database import transaction
from matchreel_store.deletion import apply_retention, empty_trash
from matchreel_store.dispatch import IS_UNSENT, dispatch
from matchreel_store.errors import DatabaseUnavailable
from matchreel_store.leases import expire_leases, hand_back
from matchreel_store.logs import log
from matchreel_store.search.indexing import index_earlier_jobs
from matchreel_store.settings import service_settings
from matchreel_store.tables.steps import IS_OPEN, Step
from matchreel_store.tables.upkeep import SavedResponse, Worker
from matchreel_store.uploads import delete_abandoned_uploads
from matchreel_store.usage import measure_storage
from matchreel_store.workers import IS_ALIVE
from matchreel_workers.cleanup import remove_abandoned_scratch
from matchreel_workers.event_queue import EventQueue
from matchreel_workers.webhooks import WebhookSender

# Time for a message to get from its sender into Redis, or from Redis to its claim.
_IN_TRANSIT = timedelta(seconds=10)


class Maintenance:
    def __init__(self, worker_name: str, queue: str, slots: int) -> None:
        self._name, self._queue, self._slots = worker_name, queue, slots
        self._stopping = threading.Event()
        self._is_leader = False

    def start(self) -> None:
        """These go on while Redis is down."""
        self._every(0.5, WebhookSender().send_due)
        self._every(30, remove_abandoned_scratch)
        if url := service_settings().events_queue_url:
            self._every(0.1, EventQueue(url).poll)

    def join_service(self, **_: object) -> None:
        """Once the worker takes messages."""
        self._every(2, self._report_and_sweep)
        self._every(10, self._delete_expired)
        self._every(10, self._index_earlier_jobs)
        self._every(600, self._measure_storage)

    def begin_stop(self, **_: object) -> None:
        """Running steps get a grace period, and then go back to their queue for another worker."""
        self._stopping.set()
        timer = threading.Timer(service_settings().stop_grace_s, self._hand_back_steps)
        timer.daemon = True
        timer.start()

    def leave_service(self) -> None:
        with suppress(DatabaseUnavailable), transaction() as session:
            session.execute(delete(Worker).filter_by(name=self._name))

    def _every(self, pause_s: float, routine: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self._stopping.wait(pause_s):
                try:
                    routine()
                except Exception as error:
                    is_outage = isinstance(error, MatchreelError | RedisError)
                    log.warning(
                        "maintenance failed",
                        routine=routine.__name__,
                        reason=str(error),
                        exc_info=not is_outage,
                    )
                    time.sleep(2)

        threading.Thread(target=repeat, name=routine.__name__, daemon=True).start()

    def _report_and_sweep(self) -> None:
        seen = {"slots": self._slots, "missing_weights": missing_weights(self._queue), "seen_at": func.now()}
        report = insert(Worker).values(name=self._name, queue=self._queue, **seen)
        with transaction() as session:
            session.execute(report.on_conflict_do_update(constraint="workers_pkey", set_=seen))
            # One worker sweeps for all. Two at once, while the lead changes hands, do no harm.
            self._is_leader = session.scalar(select(func.min(Worker.name)).where(IS_ALIVE)) == self._name
        if self._is_leader:
            sweep()

    def _delete_expired(self) -> None:
        if self._is_leader:
            yesterday = func.now() - timedelta(days=1)
            with transaction() as session:
                session.execute(delete(SavedResponse).where(SavedResponse.created_at < yesterday))
                session.execute(delete(Worker).where(Worker.seen_at < yesterday))
            delete_abandoned_uploads()
            apply_retention()
            empty_trash()

    def _index_earlier_jobs(self) -> None:
        if self._is_leader:
            index_earlier_jobs(seconds=10)

    def _measure_storage(self) -> None:
        if self._is_leader:
            measure_storage()

    def _hand_back_steps(self) -> None:
        own = select(Step).where(IS_OPEN).filter_by(state="running", worker=self._name)
        while True:  # Until the process ends: a step may be claimed just as the stop begins.
            with suppress(DatabaseUnavailable):
                with transaction() as session:
                    steps = session.scalars(own).all()
                for step in steps:
                    hand_back(step)
            time.sleep(1)


def sweep() -> None:
    """Sends again whatever is neither done, leased nor waiting in Redis."""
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
