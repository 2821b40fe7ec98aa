"""Prometheus metrics, all read from Postgres: scrape any one API process."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel_store.database import transaction
from matchreel_store.metrics import BOUNDS
from matchreel_store.tables.steps import IS_OPEN, QUEUES, Step
from matchreel_store.tables.streams import Stream
from matchreel_store.tables.upkeep import MetricBucket, Trash, Worker
from matchreel_store.tables.webhooks import Delivery
from matchreel_store.workers import IS_ALIVE

_METRICS = {
    "stage_seconds": ("Time that a step took.", ["stage"]),
    "real_time_factor": ("Workers' seconds for each second of recording, by job.", []),
    "jobs_finished": ("Jobs that have ended.", ["state"]),
    "step_failures": ("Attempts at a step that failed, whether retried or not.", ["stage", "code"]),
}


class ServiceMetrics(Collector):
    def collect(self) -> list[Metric]:
        with transaction() as session:
            buckets = session.scalars(select(MetricBucket).order_by(MetricBucket.label)).all()
            return [
                *_gauges(session),
                *(_family(name, [row for row in buckets if row.metric == name]) for name in _METRICS),
            ]


def _gauges(session: Session) -> Iterator[Metric]:
    ready = select(Step.queue).where(IS_OPEN, Step.state == "ready").group_by(Step.queue)
    running = select(Step.queue).where(IS_OPEN, Step.state == "running").group_by(Step.queue)
    workers = select(Worker.queue).where(IS_ALIVE).group_by(Worker.queue)
    lacking = workers.where(func.json_array_length(Worker.missing_weights) > 0)
    age_s = func.extract("epoch", func.now() - func.min(Step.due_at))
    for name, meaning, query in (
        ("queue_depth", "Steps that could run now.", ready.add_columns(func.count())),
        ("queue_age_seconds", "How long the oldest of them has waited.", ready.add_columns(age_s)),
        ("steps_running", "Steps under lease.", running.add_columns(func.count())),
        ("workers", "Living workers.", workers.add_columns(func.count())),
        ("workers_lacking_weights", "Workers that lack default weights.", lacking.add_columns(func.count())),
    ):
        values: dict[str, Any] = dict(session.execute(query).all())
        gauge = GaugeMetricFamily(f"matchreel_{name}", meaning, labels=["queue"])
        for queue in QUEUES:
            gauge.add_metric([queue], max(0, float(values.get(queue, 0))))
        yield gauge
    overdue_s = session.scalar(select(func.extract("epoch", func.now() - func.min(Delivery.due_at))))
    meaning = "How long the oldest due webhook has waited for a worker."
    yield GaugeMetricFamily("matchreel_webhook_delay_seconds", meaning, max(0, float(overdue_s or 0)))
    behind_s = select(func.max(Stream.received_until_s - Stream.heard_until_s)).join(
        Step, Step.job_id == Stream.job_id
    )
    meaning = "How far the slowest stream's analysis is behind what has arrived."
    delay_s = session.scalar(behind_s.where(IS_OPEN, Step.queue == "live"))
    yield GaugeMetricFamily("matchreel_stream_delay_seconds", meaning, max(0, delay_s or 0))
    failed = session.execute(select(func.count(Trash.error))).scalar_one()
    yield GaugeMetricFamily(
        "matchreel_failed_deletions", "Deletions whose files storage still holds.", failed
    )


def _family(name: str, rows: Sequence[MetricBucket]) -> Metric:
    meaning, labels = _METRICS[name]
    if name not in BOUNDS:
        counter = CounterMetricFamily(f"matchreel_{name}", meaning, labels=labels)
        for row in rows:
            counter.add_metric(row.label.split(), row.count)
        return counter
    histogram = HistogramMetricFamily(f"matchreel_{name}", meaning, labels=labels)
    for label, group in groupby(rows, key=lambda row: row.label):
        own = list(group)
        buckets = [
            (floatToGoString(bound), sum(row.count for row in own if row.bound <= bound))
            for bound in BOUNDS[name]
        ]
        histogram.add_metric(label.split(), buckets, sum(row.total for row in own))
    return histogram
