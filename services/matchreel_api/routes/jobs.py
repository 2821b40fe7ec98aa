from datetime import datetime

from flask import Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import bindparam, select

from matchreel.detectors.deciding import with_models_sport
from matchreel.match.feed import FeedEvent
from matchreel.match.players import Player
from matchreel.models.files import Bundle, Card, Models
from matchreel.options import Options
from matchreel_api.access import needs
from matchreel_api.job_requests import BUILT_IN_MODEL, DEFAULT_MODEL, JobPath, JobQuery, NewJob, Rerun
from matchreel_api.routing import Page, api_blueprint, db, no_content, own, own_page, reply, tenant_id
from matchreel_store import deletion, jobs, streams
from matchreel_store.brands import require_brands
from matchreel_store.database import read_row
from matchreel_store.errors import Failure, NotFound
from matchreel_store.grants import upload_from
from matchreel_store.job_view import JobView
from matchreel_store.models import default_model
from matchreel_store.outputs import check_outputs, outputs_of
from matchreel_store.settings import check_whisper_size
from matchreel_store.tables.jobs import UNFINISHED, Job
from matchreel_store.tables.steps import Step, StepState
from matchreel_store.tables.streams import Stream
from matchreel_store.tables.tenants import Model
from matchreel_store.tables.uploads import Upload
from matchreel_store.uploads import whole_upload, whole_uploads

api = api_blueprint("jobs")

_POLL_AFTER_S = {"queued": "2", "processing": "1"}
_columns = Job.__table__.c
_ONE_JOB = select(*_columns).where(_columns.id == bindparam("id"), _columns.tenant_id == bindparam("tenant"))


class JobPage(Page[JobView]):
    pass


class StepView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    stage: str
    chunk: int | None
    queue: str
    state: StepState
    attempts: int = Field(description="0 on a step that is done: an earlier run's output was reused.")
    started_at: datetime | None
    finished_at: datetime | None
    error: Failure | None = Field(description="Its latest failure, even if a retry has since succeeded.")


class StepList(BaseModel):
    data: list[StepView]


def _accepted(job: Job) -> Response:
    return reply(JobView.of(job), 202, location=f"/v1/jobs/{job.id}")


def _model(model_id: str | None, options: Options) -> Model | None:
    if model_id is None or model_id == DEFAULT_MODEL:
        return default_model(db(), tenant_id(), options.resolved_sport().name)
    return None if model_id == BUILT_IN_MODEL else own(Model, model_id, lock=True)


def model_and_options(model_id: str | None, options: Options) -> tuple[Model | None, Options]:
    """As with `detect --model`, a model brings its sport where the job names none."""
    check_whisper_size(options)
    model = _model(model_id, options)
    models = Models(Bundle(Card.model_validate(model.card), {}) if model else None)
    return model, with_models_sport(options, models)


def _side_file(upload_id: str | None) -> str | None:
    return upload_id and whole_upload(db(), tenant_id(), upload_id).id


def _captions(body: NewJob | Rerun) -> list[str]:
    return [upload.id for upload in whole_uploads(db(), tenant_id(), body.captions())]


def _match_files(body: NewJob) -> list[Upload]:
    if addresses := [body.source] if body.source else body.sources:
        return [upload_from(db(), tenant_id(), address) for address in addresses]
    return whole_uploads(db(), tenant_id(), [body.upload_id] if body.upload_id else body.upload_ids or [])


@api.post("/jobs", responses={202: JobView})
@needs("submit")
def create_job(body: NewJob) -> Response:
    """Create a job"""
    files = _match_files(body)
    model, options = model_and_options(body.model_id, body.options)
    job = jobs.create_job(
        db(),
        files,
        options,
        captions_ids=_captions(body),
        chat_id=_side_file(body.chat_id),
        players=body.line_up(),
        feed=body.feed_events(),
        model=model,
        priority=body.priority,
        metadata=body.metadata,
        outputs=body.outputs,
    )
    check_outputs(body.outputs, job.filename)
    require_brands(db(), tenant_id(), body.outputs)
    return _accepted(job)


@api.get("/jobs", responses={200: JobPage})
@needs("read")
def list_jobs(query: JobQuery) -> Response:
    """List jobs"""
    filters = (
        query.state and Job.state == query.state,
        query.upload_id
        and (Job.upload_id == query.upload_id) | Job.later_upload_ids.contains([query.upload_id]),
        *query.conditions(),
        *(Job.filename.icontains(word, autoescape=True) for word in (query.search or "").split()),
    )
    rows, cursor = own_page(Job, query, *(condition for condition in filters if condition is not None))
    return reply(JobPage(data=list(map(JobView.of, rows)), next_cursor=cursor))


@api.get("/jobs/<job_id>", responses={200: JobView})
@needs("read", "submit")
def get_job(path: JobPath) -> Response:
    """Get a job
    While it is unfinished, Retry-After says when to ask again."""
    if (job := read_row(_ONE_JOB, id=path.job_id, tenant=tenant_id())) is None:
        raise NotFound(f"no job {path.job_id}")
    response = reply(JobView.of(job))
    if job.state in UNFINISHED:
        response.headers["Retry-After"] = _POLL_AFTER_S[job.state]
    return response


@api.get("/jobs/<job_id>/steps", responses={200: StepList})
@needs("read", "submit")
def list_steps(path: JobPath) -> Response:
    """Get a job's history of steps"""
    steps = db().scalars(select(Step).filter_by(job_id=own(Job, path.job_id).id).order_by(Step.id))
    return reply(StepList(data=list(map(StepView.model_validate, steps))))


@api.post("/jobs/<job_id>/cancel", responses={200: JobView})
@needs("submit")
def cancel_job(path: JobPath) -> Response:
    """Cancel a job
    Work that is running stops within seconds."""
    job = own(Job, path.job_id, lock=True)
    jobs.cancel_job(db(), job)
    return reply(JobView.of(job))


@api.post("/jobs/<job_id>/retry", responses={202: JobView})
@needs("submit")
def retry_job(path: JobPath) -> Response:
    """Retry a failed or canceled job, from the step where it stopped"""
    job = own(Job, path.job_id, lock=True)
    if job.state not in UNFINISHED and db().scalar(select(Stream.id).filter_by(job_id=job.id)):
        streams.check_room_for_stream(db(), job.tenant_id)
    jobs.retry_job(db(), job)
    return _accepted(job)


@api.post("/jobs/<job_id>/rerun", responses={202: JobView})
@needs("submit")
def rerun_job(path: JobPath, body: Rerun) -> Response:
    """Create a job on the same input with other settings
    Stored signals are reused wherever the settings allow."""
    first, given = own(Job, path.job_id, lock=True), body.model_fields_set
    changed = body.options.model_dump(include=body.options.model_fields_set)
    options = Options.model_validate(first.options | changed)
    check_whisper_size(options)
    job = jobs.create_job(
        db(),
        [own(Upload, upload_id) for upload_id in first.upload_ids],
        options,
        captions_ids=_captions(body) if given & {"captions_id", "captions_ids"} else first.captions_ids,
        chat_id=_side_file(body.chat_id) if "chat_id" in given else first.chat_id,
        players=body.line_up() if "players" in given else list(map(Player.model_validate, first.players)),
        feed=body.feed_events() if "feed" in given else list(map(FeedEvent.model_validate, first.feed)),
        model=_model(body.model_id or first.model_id or BUILT_IN_MODEL, options),
        priority=first.priority if body.priority is None else body.priority,
        metadata=first.user_metadata if body.metadata is None else body.metadata,
        outputs=outputs_of(first) if body.outputs is None else body.outputs,
    )
    check_outputs(body.outputs or [], job.filename)
    require_brands(db(), tenant_id(), body.outputs or [])
    return _accepted(job)


@api.delete("/jobs/<job_id>", responses={204: None})
@needs("admin")
def delete_job(path: JobPath) -> Response:
    """Delete a job, with its results
    Its uploads and stored signals go too, unless another job uses them. A running job is stopped."""
    deletion.delete_job(db(), own(Job, path.job_id, lock=True))
    return no_content()
