from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from matchreel_store.tables.base import Owned, Table
from matchreel_store.tables.jobs import Job


class Stream(Owned):
    """The live part of a job whose recording is still arriving. The job's lock covers it."""

    __tablename__ = "streams"
    __table_args__ = (Index(None, "tenant_id", "id"),)

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), unique=True)
    address: Mapped[str] = mapped_column(doc="Never shown, since it may hold the stream's key.")
    silence_s: Mapped[float]
    is_stopping: Mapped[bool] = mapped_column(default=False)
    received_until_s: Mapped[float] = mapped_column(default=0)
    received_at: Mapped[datetime | None]
    heard_until_s: Mapped[float] = mapped_column(default=0)
    dropped: Mapped[list[Any]] = mapped_column(default=list, doc="Signals that are not running for now.")
    notices: Mapped[list[Any]] = mapped_column(default=list)
    edits: Mapped[dict[str, Any]] = mapped_column(default=dict, doc="Feedback's Changes, by highlight id.")
    chat_count: Mapped[int] = mapped_column(default=0)

    job: Mapped[Job] = relationship()

    @property
    def prefix(self) -> str:
        return f"tenants/{self.tenant_id}/jobs/{self.job_id}/live/"

    @property
    def evidence_key(self) -> str:
        """What the signals had given a short while ago."""
        return f"{self.prefix}evidence.npz"


class _OfStream(Table):
    __abstract__ = True

    stream_id: Mapped[str] = mapped_column(
        ForeignKey("streams.id", ondelete="CASCADE"), primary_key=True, sort_order=-1
    )
    number: Mapped[int] = mapped_column(primary_key=True, sort_order=-1, doc="In the order of arrival.")


class StreamSegment(_OfStream):
    __tablename__ = "stream_segments"

    segment: Mapped[dict[str, Any]] = mapped_column(doc="A Segment.")


class StreamChange(_OfStream):
    __tablename__ = "stream_changes"

    highlight_id: Mapped[str]
    change: Mapped[dict[str, Any]] = mapped_column(doc="A Change, with an object's key for its clip.")


class StreamChat(_OfStream):
    __tablename__ = "stream_chat"

    messages: Mapped[list[Any]] = mapped_column(doc="Each a Message.")
