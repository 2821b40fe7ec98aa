"""Which workers are alive. Containers' health checks load this often, so it needs only the database."""

import socket
from datetime import timedelta

from sqlalchemy import func, select

from matchreel_store.database import transaction
from matchreel_store.tables.upkeep import Worker

IS_ALIVE = Worker.seen_at > func.now() - timedelta(seconds=15)


def local_worker_prefix(queue: str) -> str:
    """A worker's name is this and its process id."""
    return f"{queue}@{socket.gethostname()}-"


def has_worker(name_prefix: str) -> bool:
    with transaction() as session:
        return bool(session.scalar(select(Worker.name).where(Worker.name.startswith(name_prefix), IS_ALIVE)))
