from datetime import datetime
from typing import Any, Literal

from sqlalchemy import CheckConstraint, ForeignKey, Index, Text, func, text
from sqlalchemy.orm import Mapped, mapped_column

from matchreel_store.tables.base import Owned, one_of

EventType = Literal[
    "job.processing",
    "job.succeeded",
    "job.failed",
    "job.canceled",
    "render.succeeded",
    "render.failed",
    "training.succeeded",
    "training.failed",
    "highlight.found",
    "highlight.updated",
    "highlight.final",
    "highlight.retracted",
]
DeliveryState = Literal["pending", "delivered", "failed"]


class Webhook(Owned):
    __tablename__ = "webhooks"
    __table_args__ = (Index(None, "tenant_id", "id"),)

    url: Mapped[str]
    secret: Mapped[str]
    events: Mapped[list[Any]]


class Delivery(Owned):
    """One event for one webhook: the outbox and the log in one."""

    __tablename__ = "deliveries"
    __table_args__ = (
        one_of("state", DeliveryState),
        CheckConstraint("(due_at IS NOT NULL) = (state = 'pending')", name="pending_is_due"),
        Index(None, "webhook_id", "id"),
        Index(None, "webhook_id", "state", "id"),
        Index(None, "due_at", postgresql_where=text("due_at IS NOT NULL")),
    )

    webhook_id: Mapped[str] = mapped_column(ForeignKey("webhooks.id", ondelete="CASCADE"))
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    event: Mapped[str]
    payload: Mapped[str]
    state: Mapped[DeliveryState] = mapped_column(Text, default="pending")
    due_at: Mapped[datetime | None] = mapped_column(server_default=func.now())
    failures: Mapped[int] = mapped_column(default=0, doc="Since it was written or last replayed.")
    attempts: Mapped[list[Any]] = mapped_column(default=list)
