"""Celery on Redis. Messages carry ids only, and losing one costs only time."""

import json
import ssl
from collections.abc import Sequence
from functools import cache
from typing import Any

from celery import Celery, chord
from redis import Redis

from matchreel_store.settings import service_settings
from matchreel_store.tables.steps import Step

MESSAGE_PRIORITIES = range(10)
"""Each has a list in Redis, and workers empty that of 0 first."""
ADVANCE = "matchreel.advance"
REDIS_TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5}


def celery_config() -> dict[str, Any]:
    url = service_settings().required("redis_url")
    tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED} if url.startswith("rediss:") else None
    return {
        "broker_url": url,
        "broker_use_ssl": tls,
        "redis_backend_use_ssl": tls,
        "broker_transport_options": {
            **REDIS_TIMEOUTS,
            "priority_steps": list(MESSAGE_PRIORITIES),
            "sep": ":",
            "queue_order_strategy": "priority",
            "max_retries": 1,
            "interval_start": 0,
        },
        "broker_connection_max_retries": None,
        "task_publish_retry_policy": {"max_retries": 1, "interval_start": 0},
        "result_backend": url,
        "result_expires": 24 * 3600,
        "result_backend_transport_options": {"retry_policy": {"max_retries": 1, "interval_start": 0}},
        "redis_socket_connect_timeout": REDIS_TIMEOUTS["socket_connect_timeout"],
        "redis_socket_timeout": REDIS_TIMEOUTS["socket_timeout"],
        "accept_content": ["json"],
        "result_accept_content": ["json"],
        "task_default_queue": "cpu",
    }


@cache
def celery_app() -> Celery:
    app = Celery("matchreel")
    app.add_defaults(celery_config)
    return app


@cache
def redis() -> Redis:
    return Redis.from_url(service_settings().required("redis_url"), **REDIS_TIMEOUTS)


def send_phase(steps: Sequence[Step]) -> None:
    """Sends one link of a job's chain: a chord over these steps, whose callback sends the next link."""
    app = celery_app()
    tasks = [
        app.signature(
            f"matchreel.{step.task}",
            kwargs={"subject": step.subject_id, "chunk": step.chunk, "step": step.id},
            immutable=True,
            shadow=f"matchreel.{step.stage}",
            queue=step.queue,
            priority=step.message_priority,
            headers={"sent_at": str(step.sent_at)},
            # Nothing waits for a result, so the sender does not subscribe to any.
            ignore_result=True,
        )
        for step in steps
    ]
    advance = app.signature(
        ADVANCE,
        kwargs={"subject": steps[0].subject_id, "tenant": steps[0].tenant_id},
        immutable=True,
        # The slower queue ends the phase, and so has a process free at that moment.
        queue="gpu" if any(step.queue == "gpu" for step in steps) else "cpu",
        priority=0,
        ignore_result=True,
    )
    (chord(tasks, advance, app=app) if len(tasks) > 1 else tasks[0] | advance).apply_async()


def oldest_waiting(queue: str, priority: int) -> dict[str, Any] | None:
    """The headers of the message that has waited longest at this priority."""
    message: Any = redis().lindex(f"{queue}:{priority}" if priority else queue, -1)
    return json.loads(message)["headers"] if message else None
