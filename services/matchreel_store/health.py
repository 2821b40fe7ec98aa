"""What is wrong with the service, if anything."""

from typing import Literal

from pydantic import BaseModel, Field
from redis import RedisError
from sqlalchemy import exists, func, select

from matchreel.errors import MatchreelError
from matchreel_store.broker import redis
from matchreel_store.database import transaction
from matchreel_store.objects import objects
from matchreel_store.schema import check_schema
from matchreel_store.tables.steps import IS_OPEN, QUEUES, Step
from matchreel_store.tables.upkeep import Trash, Worker
from matchreel_store.workers import IS_ALIVE


class Readiness(BaseModel):
    status: Literal["ready", "degraded", "unavailable"] = Field(
        description="Degraded: jobs are taken, but wait or lack a signal, or deletions are held up."
    )
    checks: dict[str, str] = Field(description="`ok`, or what is wrong.")


def readiness() -> Readiness:
    checks = {}
    for name, check in (("postgres", check_schema), ("storage", lambda: objects().check()), ("redis", _ping)):
        try:
            check()
            checks[name] = "ok"
        except MatchreelError as error:
            checks[name] = str(error)
    if checks["postgres"] == "ok":
        checks |= _worker_checks() | {"deletions": _deletion_check()}
    if checks["postgres"] != "ok" or checks["storage"] != "ok":
        return Readiness(status="unavailable", checks=checks)
    return Readiness(status="ready" if set(checks.values()) == {"ok"} else "degraded", checks=checks)


def _ping() -> None:
    try:
        redis().ping()
    except RedisError as error:
        raise MatchreelError("Redis does not answer") from error


def _deletion_check() -> str:
    with transaction() as session:
        count, reason = session.execute(select(func.count(Trash.error), func.max(Trash.error))).one()
    return f"storage still holds the files of {count} deletions: {reason}" if count else "ok"


def _worker_checks() -> dict[str, str]:
    with transaction() as session:
        workers = session.scalars(select(Worker).where(IS_ALIVE)).all()
        has_streams = session.scalar(select(exists().where(IS_OPEN, Step.queue == "live")))
    # An installation that takes no streams needs no worker for them.
    served = {worker.queue for worker in workers} | (set() if has_streams else {"live"})
    missing = ", ".join(sorted({name for worker in workers for name in worker.missing_weights}))
    return {
        **{
            f"{queue}_queue": "ok" if queue in served else f"no worker serves the {queue} queue"
            for queue in QUEUES
        },
        "weights": f"a worker lacks {missing}: run `matchreel models pull` there" if missing else "ok",
    }
