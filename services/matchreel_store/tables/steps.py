from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, Text, func, text
from sqlalchemy.orm import Mapped, mapped_column

from matchreel_store.tables.base import Table, one_of

StepState = Literal["waiting", "ready", "running", "done", "failed", "canceled"]
QUEUES = ("cpu", "gpu", "live")
# Literal SQL, since the planner uses a partial index only for a condition that it can read.
IS_OPEN = text("steps.state IN ('ready', 'running')")


class Step(Table):
    """One piece of leased work: a stage of a job on one chunk, or any other task."""

    __tablename__ = "steps"
    __table_args__ = (
        one_of("state", StepState),
        CheckConstraint("(leased_until IS NOT NULL) = (state = 'running')", name="running_has_lease"),
        Index("steps_line", "tenant_id", text("priority DESC"), "subject_id", postgresql_where=IS_OPEN),
        Index("steps_open", "state", "sent_at", postgresql_where=IS_OPEN),
    )

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"))
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    subject_id: Mapped[str] = mapped_column(index=True, doc="The row that the work is for.")
    task: Mapped[str]
    stage: Mapped[str]
    chunk: Mapped[int | None]
    phase: Mapped[int] = mapped_column(default=0, doc="It waits until all earlier phases are done.")
    queue: Mapped[str]
    priority: Mapped[int]
    cost: Mapped[float] = mapped_column(default=1)

    state: Mapped[StepState] = mapped_column(Text, default="ready")
    due_at: Mapped[datetime] = mapped_column(server_default=func.now())
    sent_at: Mapped[datetime | None]
    message_priority: Mapped[int | None] = mapped_column("lane")
    attempts: Mapped[int] = mapped_column(default=0, doc="Only grows, so it tells one lease from another.")
    faults: Mapped[int] = mapped_column(default=0)
    outages: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    leased_until: Mapped[datetime | None]
    progress: Mapped[float] = mapped_column(default=0)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    error: Mapped[dict[str, Any] | None] = mapped_column(doc="The latest Failure.")

    @property
    def drives_job(self) -> bool:
        """Whether the job's state follows it. A render, say, belongs to a job without driving it."""
        return self.subject_id == self.job_id
