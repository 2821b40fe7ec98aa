from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Index, func
from sqlalchemy.orm import Mapped, mapped_column

from matchreel_store.tables.base import Owned, Table


class Upload(Owned):
    """A file that a tenant sent, or a copy from a bucket or the web. Once complete it never changes."""

    __tablename__ = "uploads"
    __table_args__ = (
        Index(None, "tenant_id", "id"),
        Index(None, "origin", postgresql_using="hash"),
        Index(None, "linked_at", postgresql_where="object_key IS NULL"),
    )

    filename: Mapped[str]
    size_bytes: Mapped[int | None] = mapped_column(BigInteger)
    part_bytes: Mapped[int | None] = mapped_column(BigInteger, doc="None: the file comes in one request.")
    multipart_id: Mapped[str | None]
    origin: Mapped[str | None] = mapped_column(doc="The s3:// address or URL that it is copied from.")
    origin_etag: Mapped[str | None]
    origin_version: Mapped[str | None]
    object_key: Mapped[str | None] = mapped_column(doc="Set once the content is whole and fixed.")
    linked_at: Mapped[datetime] = mapped_column(
        server_default=func.now(), doc="When URLs for its parts were last given out."
    )

    @property
    def prefix(self) -> str:
        return f"tenants/{self.tenant_id}/uploads/{self.id}/"

    @property
    def incoming_key(self) -> str:
        return f"{self.prefix}content"


class Arrival(Table):
    """Content that an S3 event has started a job for. It outlives the job, as repeated events do."""

    __tablename__ = "arrivals"

    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"), primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
