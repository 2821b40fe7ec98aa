"""Counts and timings for Prometheus, written in the transaction that they describe."""

import math

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from matchreel_store.tables.upkeep import MetricBucket

BOUNDS = {
    "stage_seconds": (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, math.inf),
    "real_time_factor": (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, math.inf),
}


def record_metric(session: Session, metric: str, label: str = "", value: float = 0) -> None:
    bound = next(bound for bound in BOUNDS.get(metric, (math.inf,)) if value <= bound)
    row = insert(MetricBucket).values(metric=metric, label=label, bound=bound, count=1, total=value)
    added = {"count": MetricBucket.count + 1, "total": MetricBucket.total + value}
    session.execute(row.on_conflict_do_update(constraint="tallies_pkey", set_=added))
