from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, Text, UniqueConstraint, func
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column, relationship

from matchreel_store.tables.base import Owned, Table, one_of
from matchreel_store.tables.steps import Step

RenderKind = Literal["reel", "clips", "export", "thumbnails", "preview"]
VerdictName = Literal["accepted", "rejected"]


class Render(Owned):
    """Files made from a job's result. Its state is that of its step."""

    __tablename__ = "renders"
    __table_args__ = (
        one_of("kind", RenderKind),
        Index(None, "job_id", "id"),
        Index(None, "tenant_id", "id"),
        Index(None, "job_ids", postgresql_using="gin"),
    )

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    step_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("steps.id", ondelete="CASCADE"), index=True)
    job_ids: Mapped[list[str]] = mapped_column(
        ARRAY(Text), default=list, server_default="{}", doc="All of a round-up's, of which that is the first."
    )
    kind: Mapped[RenderKind] = mapped_column(Text)
    order: Mapped[dict[str, Any]] = mapped_column(doc="An Order: all that was asked, fixed when it was.")
    made: Mapped[dict[str, Any] | None] = mapped_column(doc="A RenderOutput.")
    size_bytes: Mapped[int] = mapped_column(BigInteger, server_default="0", doc="Of its own files.")

    step: Mapped[Step] = relationship(lazy="joined", innerjoin=True)

    @property
    def prefix(self) -> str:
        return f"tenants/{self.tenant_id}/jobs/{self.job_id}/renders/{self.id}/"


class CachedCut(Table):
    """An object under its job's `cuts/`. These rows hold a tenant's to their limit."""

    __tablename__ = "cached_cuts"
    __table_args__ = (Index(None, "tenant_id", "used_at"),)

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"))
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    used_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Brand(Owned):
    """It never changes, so a render can name it."""

    __tablename__ = "brands"
    __table_args__ = (Index(None, "tenant_id", "id"),)

    name: Mapped[str]
    look: Mapped[dict[str, Any]]
    files: Mapped[dict[str, Any]] = mapped_column(doc="Each one's name, by its kind.")
    digest: Mapped[str] = mapped_column(doc="Of all the above, and of the files' content.")
    size_bytes: Mapped[int | None] = mapped_column(BigInteger, doc="None until it is measured.")

    @property
    def prefix(self) -> str:
        return f"tenants/{self.tenant_id}/brands/{self.id}/"


class Feedback(Owned):
    """An editor's verdict on one highlight and changes to it, or a highlight that the editor added."""

    __tablename__ = "feedback"
    __table_args__ = (
        one_of("verdict", VerdictName),
        CheckConstraint("0 <= start_s AND start_s < end_s", name="in_order"),
        CheckConstraint("highlight IS NOT NULL OR verdict = 'accepted'", name="added_is_accepted"),
        UniqueConstraint("job_id", "highlight"),
        Index(None, "tenant_id"),
    )

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    highlight: Mapped[int | None] = mapped_column(doc="In time order, from 1. None: the editor added it.")
    verdict: Mapped[VerdictName | None] = mapped_column(Text, doc="None: changed, but not judged.")
    start_s: Mapped[float]
    end_s: Mapped[float]
    event: Mapped[str | None]
    event_name: Mapped[str | None] = mapped_column(doc="The event as typed, if it is not the detected one.")
    title: Mapped[str | None]
    updated_at: Mapped[datetime] = mapped_column(server_default=func.now(), onupdate=func.now())


class Training(Owned):
    """One attempt to fit a tenant's model to its feedback. Its state is that of its step."""

    __tablename__ = "trainings"
    __table_args__ = (Index(None, "tenant_id", "id"),)

    step_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("steps.id", ondelete="CASCADE"), index=True)
    sport: Mapped[str]
    report: Mapped[dict[str, Any] | None] = mapped_column(doc="A TrainingReport.")

    step: Mapped[Step] = relationship(lazy="joined", innerjoin=True)
