"""The library's CutStore in the object store, so that any worker can build on what another encoded."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import delete, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from matchreel.errors import MatchreelError
from matchreel.settings import get_settings
from matchreel_store.database import transaction
from matchreel_store.objects import objects
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import CachedCut


@dataclass(frozen=True)
class JobCuts:
    """They go with their job. Over the tenant's limit, the least recently used go first."""

    job: Job

    def get(self, key: str) -> bytes | None:
        key = f"{self.job.prefix}cuts/{key}"
        using = update(CachedCut).filter_by(job_id=self.job.id, key=key).values(used_at=func.now())
        with transaction() as session:
            is_listed = session.scalar(using.returning(CachedCut.key))
        with suppress(MatchreelError, OSError):  # It was dropped this instant, or never stored.
            return objects().get(key) if is_listed and objects().has(key) else None
        return None

    def put(self, entries: Mapping[str, bytes]) -> None:
        contents = {f"{self.job.prefix}cuts/{key}": content for key, content in sorted(entries.items())}
        of_job = {"job_id": self.job.id, "tenant_id": self.job.tenant_id}
        rows = [{"key": key, "size_bytes": len(content), **of_job} for key, content in contents.items()]
        # The rows come first, so that no object is ever outside the count.
        with transaction() as session:
            if not session.get(Job, self.job.id, with_for_update={"read": True, "key_share": True}):
                return
            session.execute(insert(CachedCut).values(rows).on_conflict_do_nothing())
        with suppress(MatchreelError, OSError):
            for key, content in contents.items():
                objects().put(key, content)
            self._trim()

    def _trim(self) -> None:
        newest_first = (CachedCut.used_at.desc(), CachedCut.key)
        total = func.sum(CachedCut.size_bytes).over(order_by=newest_first).label("total")
        own = (
            select(CachedCut.job_id, CachedCut.key, total).filter_by(tenant_id=self.job.tenant_id).subquery()
        )
        over = select(own.c.job_id, own.c.key).where(own.c.total > get_settings().cut_cache_gb * 1e9)
        with transaction() as session:
            dropped = [tuple(row) for row in session.execute(over.limit(1000))]
        for _, key in dropped:
            objects().delete(key)
        if dropped:
            with transaction() as session:
                session.execute(delete(CachedCut).where(tuple_(CachedCut.job_id, CachedCut.key).in_(dropped)))
