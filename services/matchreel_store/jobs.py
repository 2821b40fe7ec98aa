"""What is done to a job: create, cancel, retry and start over."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from matchreel.match.feed import FeedEvent
from matchreel.match.players import Player
from matchreel.media.web import is_url
from matchreel.options import Options
from matchreel.pipeline.steps import FIRST_STEP
from matchreel.signals.prepare import check_files
from matchreel.signals.registry import check_signals
from matchreel_store import job_state
from matchreel_store.dispatch import dispatch_after_commit
from matchreel_store.errors import Conflict, QueueFull, UploadIncomplete
from matchreel_store.logs import log
from matchreel_store.outputs import waiting_outputs
from matchreel_store.render_requests import Output
from matchreel_store.settings import service_settings
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import UNFINISHED, Job
from matchreel_store.tables.steps import Step
from matchreel_store.tables.tenants import Model
from matchreel_store.tables.uploads import Upload


def create_job(session: Session, uploads: Sequence[Upload], options: Options, **fields: Any) -> Job:
    """`fields` are those of `add_job`."""
    job = add_job(session, uploads, options, **fields)
    for place, file in enumerate(uploads):
        if file.object_key is None:
            if file.origin is None:
                raise UploadIncomplete(f"upload {file.id} is the recording of a stream that has not ended")
            stage = "download" if is_url(file.origin) else "fetch"
            chunk = place if uploads[1:] else None
            add_step(
                session, job, "fetch", stage=stage, chunk=chunk, queue="cpu", phase=job_state.FETCH_PHASE
            )
    add_step(
        session, job, "analyse", stage=FIRST_STEP.stage, queue=FIRST_STEP.queue, phase=job_state.PREPARE_PHASE
    )
    set_going(session, job)
    return job


def add_job(
    session: Session,
    uploads: Sequence[Upload],
    options: Options,
    *,
    captions_ids: Sequence[str] = (),
    chat_id: str | None = None,
    players: Sequence[Player] = (),
    feed: Sequence[FeedEvent] = (),
    model: Model | None = None,
    priority: int = 0,
    metadata: dict[str, Any] | None = None,
    outputs: Sequence[Output] = (),
) -> Job:
    """`uploads` are the match's files in order. The caller holds their locks, or that of a job on them."""
    check_signals(options)
    check_files([(upload.origin or upload.id, upload.filename) for upload in uploads], len(captions_ids))
    upload, later_ids = uploads[0], [later.id for later in uploads[1:]]
    on_same_files = select(Job.joined_id).filter_by(upload_id=upload.id, later_upload_ids=later_ids)
    _check_room(session, upload.tenant_id)
    job = Job(
        id=new_id("job"),
        tenant_id=upload.tenant_id,
        upload_id=upload.id,
        later_upload_ids=later_ids,
        joined_id=(session.scalar(on_same_files.limit(1)) or new_id("join")) if later_ids else None,
        captions_id=captions_ids[0] if captions_ids else None,
        later_captions_ids=list(captions_ids[1:]),
        chat_id=chat_id,
        filename=upload.filename,
        source=_without_secrets(upload.origin),
        options=options.model_dump(mode="json"),
        players=[player.model_dump(mode="json") for player in players],
        feed=[event.model_dump(mode="json") for event in feed],
        model_id=model.id if model else None,
        model_version=model.card["version"] if model else None,
        priority=priority,
        user_metadata=metadata or {},
        outputs=waiting_outputs(outputs),
    )
    session.add(job)
    session.flush()
    return job


def _without_secrets(source: str | None) -> str | None:
    """A URL's query may be its signature, and a job is shown to every key and webhook."""
    return source.partition("?")[0] if source and is_url(source) else source


def add_step(session: Session, job: Job, task: str, *, state: str = "waiting", **columns: Any) -> None:
    of_job = {"tenant_id": job.tenant_id, "job_id": job.id, "subject_id": job.id, "priority": job.priority}
    session.add(Step(task=task, state=state, **of_job, **columns))


def cancel_job(session: Session, job: Job) -> None:
    if job.state in UNFINISHED:
        job_state.finish(session, job, "canceled")
        dispatch_after_commit(session, job.tenant_id)
    elif job.state != "canceled":
        raise Conflict(f"job {job.id} has {job.state}, so there is nothing to cancel")


def retry_job(session: Session, job: Job) -> None:
    """Goes on from where the job stopped: steps that are done stay done."""
    if job.state not in ("failed", "canceled"):
        raise Conflict(f"job {job.id} is {job.state}: only a failed or canceled job can be retried")
    if job.model_id and not session.get(Model, job.model_id, with_for_update={"read": True}):
        raise Conflict(f"model {job.model_id} has been deleted: rerun the job with another")
    _check_room(session, job.tenant_id)
    stopped = update(Step).where(Step.subject_id == job.id, Step.state != "done")
    session.execute(
        stopped.values(state="waiting", faults=0, outages=0, progress=0, sent_at=None, finished_at=None)
    )
    job.state, job.stage, job.error, job.finished_at = "queued", None, None, None
    set_going(session, job)


def start_over(session: Session, job: Job) -> None:
    """Drops the job's plan, for its first step to make again."""
    own = Step.subject_id == job.id
    session.execute(delete(Step).where(own, Step.phase > job_state.PREPARE_PHASE))
    first = update(Step).where(own, Step.phase == job_state.PREPARE_PHASE)
    session.execute(first.values(state="waiting", progress=0, sent_at=None, finished_at=None))
    dispatch_after_commit(session, job.tenant_id)


def set_going(session: Session, job: Job) -> None:
    job_state.open_next_phase(session, job)
    dispatch_after_commit(session, job.tenant_id)
    log.info("job queued", job_id=job.id, tenant_id=job.tenant_id)


def _check_room(session: Session, tenant_id: str) -> None:
    unfinished = select(func.count()).where(Job.tenant_id == tenant_id, Job.state.in_(UNFINISHED))
    if session.execute(unfinished).scalar_one() >= (limit := service_settings().max_queued_jobs):
        raise QueueFull(f"this tenant has {limit:,} unfinished jobs, which is the limit")
