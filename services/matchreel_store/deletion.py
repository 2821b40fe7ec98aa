"""Deletes rows at once, and their objects as soon as storage allows."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import array, insert
from sqlalchemy.orm import Session

from matchreel_store.database import after_commit, transaction
from matchreel_store.errors import Conflict, DatabaseUnavailable, NotFound, StorageUnavailable
from matchreel_store.logs import log
from matchreel_store.objects import objects
from matchreel_store.search.indexing import forget_job
from matchreel_store.settings import service_settings
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render
from matchreel_store.tables.steps import Step
from matchreel_store.tables.upkeep import Trash
from matchreel_store.tables.uploads import Upload

_BATCH = 200
_IS_USED = (
    exists().where(Job.upload_id == Upload.id)
    | exists().where(Job.captions_id == Upload.id)
    | exists().where(Job.chat_id == Upload.id)
    | exists().where(Job.later_upload_ids.contains(array([Upload.id])))
    | exists().where(Job.later_captions_ids.contains(array([Upload.id])))
)


def discard(session: Session, prefix: str) -> None:
    """Deletes the objects under a prefix on commit, and again once any step that writes there has stopped."""
    later = func.now() + timedelta(seconds=2 * service_settings().lease_s)
    session.execute(insert(Trash).values(prefix=prefix, due_at=later).on_conflict_do_nothing())
    after_commit(session, lambda: _delete_objects(prefix))


def _delete_objects(prefix: str) -> bool:
    """A failure is kept with the prefix, for /readyz and the metrics, until a later try succeeds."""
    try:
        objects().delete_under(prefix)
    except (StorageUnavailable, OSError) as error:
        reason = str(error.strerror if isinstance(error, OSError) else error)
        log.error("objects were not deleted", prefix=prefix, reason=reason)
        # It goes to the back, so that one prefix that cannot be deleted does not hold up the rest.
        to_the_back = func.greatest(Trash.due_at, func.now())
        with suppress(DatabaseUnavailable), transaction() as session:
            session.execute(update(Trash).filter_by(prefix=prefix).values(error=reason, due_at=to_the_back))
        return False
    return True


def delete_job(session: Session, job: Job) -> None:
    """Its input and stored signals go too, unless another job uses them."""
    forget_job(session, job)
    # A round-up shows this match too.
    for roundup in session.scalars(select(Render).where(Render.job_ids.contains([job.id]))).all():
        session.execute(delete(Step).filter_by(id=roundup.step_id))
        discard(session, roundup.prefix)
    session.delete(job)
    session.flush()
    discard(session, job.prefix)
    for upload_id in sorted(filter(None, {*job.upload_ids, *job.captions_ids, job.chat_id})):
        upload = Upload.find(session, job.tenant_id, upload_id, lock=True)
        if not _is_used(session, upload):
            delete_upload(session, upload)
    on_same_files = exists().where(Job.upload_id == job.upload_id, Job.joined_id == job.joined_id)
    if job.joined_id and not session.scalar(select(on_same_files)):
        discard(session, job.stages_prefix)
    elif session.get(Upload, job.upload_id):
        discard(session, f"{job.stages_prefix}runs/{job.id}/")
    log.info("job deleted", job_id=job.id, tenant_id=job.tenant_id)


def delete_upload(session: Session, upload: Upload) -> None:
    if _is_used(session, upload):
        raise Conflict(f"a job uses upload {upload.id}: delete the job")
    session.delete(upload)
    session.flush()
    discard(session, upload.prefix)


def empty_trash() -> None:
    due = select(Trash.prefix).where(Trash.due_at <= func.now()).order_by(Trash.due_at).limit(_BATCH)
    with transaction() as session:
        prefixes = session.scalars(due).all()
    for prefix in prefixes:
        if not _delete_objects(prefix):
            return
        with transaction() as session:
            session.execute(delete(Trash).filter_by(prefix=prefix))


def apply_retention() -> None:
    if (days := service_settings().retention_days) is None:
        return
    cutoff = func.now() - timedelta(days=days)
    old_job = select(Job).where(Job.finished_at < cutoff)
    old_upload = select(Upload).where(Upload.created_at < cutoff, ~_IS_USED)
    for _ in range(_BATCH):
        with suppress(Conflict, NotFound), transaction() as session:
            if job := session.scalar(old_job.limit(1).with_for_update(skip_locked=True)):
                delete_job(session, job)
            elif upload := session.scalar(old_upload.limit(1).with_for_update(skip_locked=True)):
                delete_upload(session, upload)
            else:
                return


def _is_used(session: Session, upload: Upload) -> bool:
    return bool(session.scalar(select(Upload.id).where(Upload.id == upload.id, _IS_USED)))
