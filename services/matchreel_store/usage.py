"""What each tenant uses, by day in UTC. It outlasts the jobs that it counts."""

from datetime import date, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, SQLColumnExpression, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from matchreel_store.database import transaction
from matchreel_store.tables.publishing import Render
from matchreel_store.tables.tenants import Tenant, Usage
from matchreel_store.tables.uploads import Upload


class DayUsage(BaseModel):
    day: date
    analysed_minutes: float = Field(description="Of recording, in the jobs that succeeded.")
    live_minutes: float = Field(description="Of streams.")
    rendered_minutes: float = Field(description="Of reels and clips.")
    stored_bytes: int = Field(description="Of uploads and renders, at the day's end or, for today, now.")


def add_usage(
    session: Session, tenant_id: str, *, analysed_s: float = 0, live_s: float = 0, rendered_s: float = 0
) -> None:
    """Call it late in the transaction that records the work: it locks the tenant's row for today."""
    added = {"analysed_s": analysed_s, "live_s": live_s, "rendered_s": rendered_s}
    row = insert(Usage).values(tenant_id=tenant_id, day=func.current_date(), **added)
    sums = {name: getattr(Usage, name) + seconds for name, seconds in added.items()}
    session.execute(row.on_conflict_do_update(constraint="usage_pkey", set_=sums))


def measure_storage() -> None:
    """Every tenant's, for today. The last measure of a day stands."""
    with transaction() as session:
        measures = session.execute(select(Tenant.id, _stored_bytes(Tenant.id))).all()
    for tenant_id, size in measures:
        row = insert(Usage).values(tenant_id=tenant_id, day=func.current_date(), stored_bytes=size)
        with transaction() as session:
            session.execute(row.on_conflict_do_update(constraint="usage_pkey", set_={"stored_bytes": size}))


def today(session: Session) -> date:
    return session.execute(select(func.current_date())).scalar_one()


def usage_by_day(session: Session, tenant_id: str, first: date, last: date) -> list[DayUsage]:
    """Every day from `first` to `last`, or to today. One with no measure of storage keeps the one before."""
    own, now = select(Usage).filter_by(tenant_id=tenant_id), today(session)
    rows = {row.day: row for row in session.scalars(own.where(Usage.day.between(first, last)))}
    earlier = (
        own.where(Usage.day < first, Usage.stored_bytes.is_not(None)).order_by(Usage.day.desc()).limit(1)
    )
    stored_bytes = session.scalar(earlier.with_only_columns(Usage.stored_bytes)) or 0
    days = []
    for day in (first + timedelta(days=count) for count in range((min(last, now) - first).days + 1)):
        row = rows.get(day) or Usage(analysed_s=0, live_s=0, rendered_s=0)
        if day == now:
            stored_bytes = session.execute(select(_stored_bytes(tenant_id))).scalar_one()
        elif row.stored_bytes is not None:
            stored_bytes = row.stored_bytes
        days.append(
            DayUsage(
                day=day,
                analysed_minutes=round(row.analysed_s / 60, 3),
                live_minutes=round(row.live_s / 60, 3),
                rendered_minutes=round(row.rendered_s / 60, 3),
                stored_bytes=stored_bytes,
            )
        )
    return days


def _stored_bytes(tenant_id: str | SQLColumnExpression[str]) -> ColumnElement[int]:
    uploads, renders = (
        select(func.coalesce(func.sum(table.size_bytes), 0)).where(table.tenant_id == tenant_id)
        for table in (Upload, Render)
    )
    return uploads.where(Upload.object_key.is_not(None)).scalar_subquery() + renders.scalar_subquery()
