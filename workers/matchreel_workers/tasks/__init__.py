"""Every task module is listed here, so that workers import it. Keep their imports light."""

from celery import signals

from matchreel_store.logs import log_as_json

TASK_MODULES = [f"{__name__}.{module}" for module in ("analyse", "fetch", "render", "stream", "train")]


@signals.setup_logging.connect
def _log_as_json(**_: object) -> None:
    """Here, because a spawned pool process imports nothing of ours but the tasks."""
    log_as_json()
