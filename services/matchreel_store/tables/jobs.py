from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, Text, func, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Mapped, mapped_column

from matchreel_store.tables.base import Owned, Table, one_of

JobState = Literal["queued", "processing", "succeeded", "failed", "canceled"]
UNFINISHED = ("queued", "processing")
_NO_ROWS = text("'[]'::json")  # As Postgres spells it: json has no equality by which to compare them.
# Literal SQL, since the planner uses a partial index only for a condition that it can read.
AWAITS_INDEX = text("state = 'succeeded' AND index_due_at IS NOT NULL")


class Job(Owned):
    __tablename__ = "jobs"
    __table_args__ = (
        one_of("state", JobState),
        CheckConstraint(f"(finished_at IS NULL) = (state IN {UNFINISHED})", name="finished_has_time"),
        CheckConstraint("(error IS NOT NULL) = (state = 'failed')", name="failed_has_error"),
        CheckConstraint("(summary IS NOT NULL) = (state = 'succeeded')", name="succeeded_has_result"),
        Index(None, "tenant_id", "id"),
        Index(None, "tenant_id", "state", "id"),
        Index(None, "tenant_id", "created_at"),
        Index("jobs_to_index", "id", postgresql_where=AWAITS_INDEX),
        Index("jobs_metadata", text("(user_metadata::jsonb)"), postgresql_using="gin"),
        Index(None, "later_upload_ids", postgresql_using="gin"),
        Index(None, "later_captions_ids", postgresql_using="gin"),
    )

    upload_id: Mapped[str] = mapped_column(ForeignKey("uploads.id"), index=True)
    captions_id: Mapped[str | None] = mapped_column(ForeignKey("uploads.id"), index=True)
    chat_id: Mapped[str | None] = mapped_column(ForeignKey("uploads.id"), index=True)
    later_upload_ids: Mapped[list[str]] = mapped_column(
        ARRAY(Text), default=list, server_default="{}", doc="The match's other files, in order."
    )
    later_captions_ids: Mapped[list[str]] = mapped_column(ARRAY(Text), default=list, server_default="{}")
    joined_id: Mapped[str | None] = mapped_column(doc="Jobs on the same several files share it.")
    filename: Mapped[str]
    source: Mapped[str | None]
    options: Mapped[dict[str, Any]]
    players: Mapped[list[Any]] = mapped_column(
        default=list, server_default=_NO_ROWS, doc="The line-up: each a Player."
    )
    feed: Mapped[list[Any]] = mapped_column(default=list, server_default=_NO_ROWS, doc="Each a FeedEvent.")
    model_id: Mapped[str | None] = mapped_column(doc="No foreign key: the record outlives the model.")
    model_version: Mapped[str | None]
    priority: Mapped[int]
    user_metadata: Mapped[dict[str, Any]]
    outputs: Mapped[list[Any]] = mapped_column(
        JSONB, default=list, server_default="[]", doc="Each an OutputView."
    )

    state: Mapped[JobState] = mapped_column(Text, default="queued")
    stage: Mapped[str | None]
    plan_version: Mapped[str | None] = mapped_column(doc="Of the pipeline that planned its steps.")
    percent: Mapped[int] = mapped_column(default=0)
    stage_s: Mapped[dict[str, Any]] = mapped_column(default=dict)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)
    error: Mapped[dict[str, Any] | None]
    summary: Mapped[dict[str, Any] | None] = mapped_column(doc="The result, less its highlights.")
    highlight_count: Mapped[int | None]
    index_due_at: Mapped[datetime | None] = mapped_column(
        server_default=func.now(), doc="None once it is in the search index."
    )
    result_bytes: Mapped[int | None] = mapped_column(BigInteger)
    signal_bytes: Mapped[int | None] = mapped_column(BigInteger, doc="Under `stages_prefix`.")
    measured_at: Mapped[datetime | None] = mapped_column(doc="The end as of which those two were measured.")

    @property
    def prefix(self) -> str:
        """Objects under it are deleted with the job."""
        return f"tenants/{self.tenant_id}/jobs/{self.id}/"

    @property
    def upload_ids(self) -> list[str]:
        return [self.upload_id, *self.later_upload_ids]

    @property
    def captions_ids(self) -> list[str]:
        return [self.captions_id, *self.later_captions_ids] if self.captions_id else []

    @property
    def stages_prefix(self) -> str:
        """Stage outputs lie with the upload, or apart where they are of several."""
        owner = f"joined/{self.joined_id}" if self.joined_id else f"uploads/{self.upload_id}"
        return f"tenants/{self.tenant_id}/{owner}/stages/"


class StoredHighlight(Table):
    __tablename__ = "highlights"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, doc="In time order, from 0.")
    start_s: Mapped[float]
    end_s: Mapped[float]
    peak_s: Mapped[float]
    score: Mapped[float]
    event: Mapped[str | None]
    commentary: Mapped[str]
    evidence: Mapped[dict[str, Any]]
    details: Mapped[dict[str, Any]] = mapped_column(
        default=dict, server_default=text("'{}'::json"), doc="A Highlight's other fields."
    )
