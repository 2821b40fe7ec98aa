"""What each tenant uses, by day in UTC. It outlasts the jobs that it counts."""

from datetime import date, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from matchreel_store.database import transaction
from matchreel_store.stored_bytes import measure_new_objects, stored_bytes
from matchreel_store.tables.tenants import Tenant, Usage


class DayUsage(BaseModel):
    day: date
    analysed_minutes: float = Field(description="Of recording, in the jobs that succeeded.")
    live_minutes: float = Field(description="Of streams.")
    rendered_minutes: float = Field(description="Of reels and clips.")
    stored_bytes: int = Field(description="At the day's end or, for today, now.")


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
    measure_new_objects(seconds=300)
    with transaction() as session:
        tenant_ids = session.scalars(select(Tenant.id)).all()
    for tenant_id in tenant_ids:
        with transaction() as session:
            size = session.scalar(select(stored_bytes(tenant_id)))
            row = insert(Usage).values(tenant_id=tenant_id, day=func.current_date(), stored_bytes=size)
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
    size = session.scalar(earlier.with_only_columns(Usage.stored_bytes)) or 0
    days = []
    for day in (first + timedelta(days=count) for count in range((min(last, now) - first).days + 1)):
        row = rows.get(day) or Usage(analysed_s=0, live_s=0, rendered_s=0)
        if day == now:
            size = session.execute(select(stored_bytes(tenant_id))).scalar_one()
        elif row.stored_bytes is not None:
            size = row.stored_bytes
        days.append(
            DayUsage(
                day=day,
                analysed_minutes=round(row.analysed_s / 60, 3),
                live_minutes=round(row.live_s / 60, 3),
                rendered_minutes=round(row.rendered_s / 60, 3),
                stored_bytes=size,
            )
        )
    return days
