"""The service's own book-keeping."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, func
from sqlalchemy.orm import Mapped, mapped_column

from matchreel_store.tables.base import Table


class Worker(Table):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    queue: Mapped[str]
    slots: Mapped[int] = mapped_column(server_default="1", doc="How many steps it runs at a time.")
    missing_weights: Mapped[list[Any]]
    seen_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Trash(Table):
    """Objects whose rows are gone. Written with the deletion, so that an outage of S3 leaves none behind."""

    __tablename__ = "trash"

    prefix: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[datetime] = mapped_column(server_default=func.now(), index=True)
    error: Mapped[str | None] = mapped_column(doc="Why the latest try failed.")


class SavedResponse(Table):
    """The answer to a request that bore an Idempotency-Key."""

    __tablename__ = "saved_responses"

    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    request_digest: Mapped[str]
    status: Mapped[int]
    headers: Mapped[dict[str, Any]]
    body: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now(), index=True)


class MetricBucket(Table):
    """One bucket of a metric. Kept here, so that any API process reports for all workers, dead or alive."""

    __tablename__ = "tallies"

    metric: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)
    bound: Mapped[float] = mapped_column(primary_key=True)
    count: Mapped[int] = mapped_column(BigInteger)
    total: Mapped[float]
