"""How much each tenant stores. Rows hold the sizes, so that no sum has to list a bucket."""

import time
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select, update

from matchreel_store.database import transaction
from matchreel_store.objects import objects
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Brand, Render
from matchreel_store.tables.tenants import Model
from matchreel_store.tables.uploads import Upload

_BATCH = 200
# Renders have rows of their own, and the cache of cuts is the service's.
_NOT_THE_RESULT = ("renders/", "cuts/")


def stored_bytes(tenant_id: str) -> ColumnElement[int]:
    def total(column: Any, *where: Any) -> ColumnElement[int]:
        return select(func.coalesce(func.sum(column), 0)).where(*where).scalar_subquery()

    # Jobs on the same files share their signals.
    signals = select(func.max(Job.signal_bytes).label("size")).where(Job.tenant_id == tenant_id)
    return sum(
        (total(table.size_bytes, table.tenant_id == tenant_id) for table in (Render, Model, Brand)),
        total(Upload.size_bytes, Upload.tenant_id == tenant_id, Upload.object_key.is_not(None))
        + total(Job.result_bytes, Job.tenant_id == tenant_id)
        + total(signals.group_by(Job.upload_id, Job.joined_id).subquery().c.size),
    )


def measure_new_objects(seconds: float) -> None:
    """For about that long: the jobs that have ended since they were measured, and new models and brands."""
    deadline = time.monotonic() + seconds
    is_due = Job.finished_at.is_not(None) & (Job.measured_at.is_(None) | (Job.measured_at < Job.finished_at))
    due: list[Select[Any]] = [select(it).where(it.size_bytes.is_(None)) for it in (Model, Brand)]
    for query in (*due, select(Job).where(is_due)):
        while time.monotonic() < deadline:
            with transaction() as session:
                rows = session.scalars(query.limit(_BATCH)).all()
            if not rows:
                break
            for row in rows:
                measures = _of_job(row) if isinstance(row, Job) else {"size_bytes": _under(row.prefix)}
                with transaction() as session:
                    session.execute(update(type(row)).filter_by(id=row.id).values(measures))


def _of_job(job: Job) -> dict[str, Any]:
    return {
        "result_bytes": _under(job.prefix, _NOT_THE_RESULT),
        "signal_bytes": _under(job.stages_prefix),
        "measured_at": job.finished_at,
    }


def _under(prefix: str, left_out: tuple[str, ...] = ()) -> int:
    return sum(size for key, size in objects().sizes_under(prefix) if not key.startswith(left_out))
