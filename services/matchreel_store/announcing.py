"""Writes the webhooks' outbox in the transaction that changes a state: both happen, or neither."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from matchreel_store.job_view import JobView
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render, Training
from matchreel_store.tables.webhooks import Delivery, Webhook
from matchreel_store.work_view import TrainingView, WorkView, progress_of


def announce_job(session: Session, job: Job, at: datetime) -> None:
    announce(
        session,
        job.tenant_id,
        job.id,
        f"job.{job.state}",
        at,
        lambda: JobView.of(job).model_dump(mode="json"),
    )


def announce_work(session: Session, work: Render | Training, job: Job | None) -> None:
    """That it has ended. A render comes without its files' links, which a retry would outlast."""
    if isinstance(work, Training):
        subject, data = "training", TrainingView.of(work).model_dump(mode="json")
    else:
        render_ids = [output["render_id"] for output in job.outputs] if job else []
        subject, data = "render", WorkView(**progress_of(work)).model_dump(mode="json")
        data |= {
            "job_id": work.job_id,
            "kind": work.kind,
            "options": work.order["options"],
            "output": render_ids.index(work.id) + 1 if work.id in render_ids else None,
            "metadata": job.user_metadata if job else {},
        }
    assert work.step.finished_at
    announce(
        session,
        work.tenant_id,
        job.id if job else None,
        f"{subject}.{data['state']}",
        work.step.finished_at,
        lambda: data,
    )


def announce(
    session: Session, tenant_id: str, job_id: str | None, event: str, at: datetime, data: Callable[[], Any]
) -> None:
    """To the webhooks that asked for this event. The deliveries are deleted with the job."""
    # The lock keeps a webhook from being deleted under its new delivery.
    webhooks = (
        select(Webhook).where(Webhook.tenant_id == tenant_id).with_for_update(read=True, key_share=True)
    )
    for webhook in session.scalars(webhooks).all():
        if event in webhook.events:
            session.add(
                Delivery(
                    id=new_id("msg"),
                    tenant_id=tenant_id,
                    webhook_id=webhook.id,
                    job_id=job_id,
                    event=event,
                    payload=json.dumps({"type": event, "timestamp": at.isoformat(), "data": data()}),
                )
            )
