from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import ARRAY, BigInteger, ForeignKey, Index, Text, UniqueConstraint, func, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column

from matchreel_store.tables.base import Owned, Table

Scope = Literal["read", "submit", "review", "admin"]


class Tenant(Table):
    __tablename__ = "tenants"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    last_turn_at: Mapped[datetime | None] = mapped_column(doc="When it last got a slot for long work.")


class Key(Owned):
    __tablename__ = "keys"

    digest: Mapped[str] = mapped_column(unique=True)
    hint: Mapped[str]
    label: Mapped[str]
    scopes: Mapped[list[Scope]] = mapped_column(ARRAY(Text), server_default="{admin}")
    revoked_at: Mapped[datetime | None]


class Grant(Owned):
    """Leave for a tenant to read the objects under a prefix of a bucket."""

    __tablename__ = "grants"
    __table_args__ = (UniqueConstraint("bucket", "prefix", "tenant_id"),)

    bucket: Mapped[str]
    prefix: Mapped[str]
    suffixes: Mapped[list[Any]] = mapped_column(doc="Events start jobs for these endings; if empty, for all.")
    options: Mapped[dict[str, Any]] = mapped_column(doc="For the jobs that events start.")
    outputs: Mapped[list[Any]] = mapped_column(JSONB, server_default="[]", doc="Likewise: each an Output.")


class Usage(Table):
    __tablename__ = "usage"

    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"), primary_key=True)
    day: Mapped[date] = mapped_column(primary_key=True)
    analysed_s: Mapped[float] = mapped_column(server_default="0")
    live_s: Mapped[float] = mapped_column(server_default="0")
    rendered_s: Mapped[float] = mapped_column(server_default="0")
    stored_bytes: Mapped[int | None] = mapped_column(BigInteger, doc="None: it was not measured that day.")


class Model(Owned):
    """A tenant's trained bundle."""

    __tablename__ = "models"
    __table_args__ = (
        Index(None, "tenant_id", "id"),
        Index("models_one_default", "tenant_id", unique=True, postgresql_where=text("is_default")),
    )

    card: Mapped[dict[str, Any]]
    is_default: Mapped[bool] = mapped_column(default=False)
    size_bytes: Mapped[int | None] = mapped_column(BigInteger, doc="None until it is measured.")

    @property
    def prefix(self) -> str:
        return f"tenants/{self.tenant_id}/models/{self.id}/"

    @property
    def object_key(self) -> str:
        return f"{self.prefix}bundle.zip"
