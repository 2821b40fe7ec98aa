import secrets
import time
from datetime import datetime
from typing import Any, ClassVar, Self, get_args

from sqlalchemy import JSON, CheckConstraint, DateTime, Double, ForeignKey, MetaData, Text, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from matchreel_store.errors import NotFound


def new_id(prefix: str) -> str:
    """Ids sort by age, so that one index serves look-up, paging and the order of work."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(6)}"


def one_of(column: str, choices: Any) -> CheckConstraint:
    """Holds a column to the values of a Literal."""
    return CheckConstraint(f"{column} IN {get_args(choices)}", name=f"known_{column}")


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
            "ck": "%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON,
    }


class Owned(Table):
    """A row that one tenant alone may see."""

    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True, sort_order=-1)
    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"), sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now(), sort_order=-1)

    @classmethod
    def find(cls, session: Session, tenant_id: str, row_id: str, *, lock: bool = False) -> Self:
        """Another tenant's row is as absent as one that never was."""
        query = select(cls).where(cls.tenant_id == tenant_id, cls.id == row_id)
        if lock:
            query = query.with_for_update().execution_options(populate_existing=True)
        if (row := session.scalar(query)) is None:
            raise NotFound(f"no {cls.__name__.lower()} {row_id}")
        return row
