"""The Celery app that workers and Flower run."""

from celery import Celery

from matchreel_store.broker import celery_config
from matchreel_store.settings import service_settings
from matchreel_workers.tasks import TASK_MODULES

app = Celery("matchreel", include=TASK_MODULES)
app.conf.update(
    celery_config(),
    # Messages are acknowledged on receipt. Leases, not Redis, bring back the work of a dead worker.
    task_acks_late=False,
    # A message that a busy worker held could not be overtaken by a more urgent one.
    worker_disable_prefetch=True,
    worker_prefetch_multiplier=1,
    # The heartbeat enforces the limit. This is for native code that keeps even the heartbeat from running.
    task_time_limit=service_settings().step_timeout_s + 60,
    # The main process runs maintenance in threads, which a fork would copy in mid-step.
    worker_pool_start_method="spawn",
    worker_proc_alive_timeout=120,
    worker_send_task_events=True,
    broker_connection_retry_on_startup=True,
)
