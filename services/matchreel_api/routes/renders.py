from typing import Any

from flask import Response
from pydantic import BaseModel, Field, StrictBool

from matchreel.errors import InvalidInput
from matchreel.exports import FormatName
from matchreel.exports.recording import parse_rate
from matchreel.render.cuts import Cut
from matchreel.render.files import require_recording
from matchreel.render.options import MOST_WEIGHTS, ReelOptions, Style
from matchreel.render.selection import check_reel
from matchreel.render.verdicts import Verdict, cuts_to_clip, cuts_to_show
from matchreel_api.access import needs
from matchreel_api.job_requests import JobPath
from matchreel_api.routing import (
    Body,
    Id,
    Page,
    PageQuery,
    absolute,
    api_blueprint,
    db,
    no_content,
    own,
    own_page,
    reply,
)
from matchreel_api.work_view import WorkView, polled, progress_of
from matchreel_store import feedback, renders
from matchreel_store.errors import Conflict
from matchreel_store.objects import objects
from matchreel_store.renders import Order, RenderOutput, StoredFile
from matchreel_store.results import read_result
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render, RenderKind

api = api_blueprint("renders")


class RenderPath(BaseModel):
    render_id: Id


class _Steered(Body):
    use_feedback: StrictBool = Field(
        default=True, description="Follow editors' verdicts, trims and additions."
    )


class NewReel(ReelOptions, _Steered):
    pass


class NewClips(Style, _Steered):
    pass


class NewExport(_Steered):
    format: FormatName
    reel_id: Id | None = Field(default=None, description="Export this reel's cuts, not all the highlights.")
    rate: str | float | None = Field(
        default=None, description="For an edit list; the recording's by default."
    )
    drop_frame: StrictBool | None = None


class FileView(BaseModel):
    name: str
    download_name: str = Field(
        description="What a browser saves it as: with a clip's title, or a reel's length."
    )
    size_bytes: int
    highlight: int | None = Field(description="Its number, from 1, for a clip or a thumbnail.")
    url: str = Field(description="Needs no key, and expires after an hour. Get the render again for another.")


class RenderView(WorkView):
    job_id: str
    kind: RenderKind
    options: dict[str, Any]
    files: list[FileView]
    cuts: list[Cut] = Field(description="Where a reel or clips were cut from the recording.")
    outdated: bool = Field(description="It follows the job's feedback, and that has changed since.")


class RenderPage(Page[RenderView]):
    pass


def _view(render: Render, verdicts: list[Verdict] | None = None) -> RenderView:
    made = RenderOutput.model_validate(render.made or {"files": []})
    order = Order.model_validate(render.order)
    follows = bool(order.follows_feedback or order.verdicts) and order.reel is None
    if follows and verdicts is None:
        verdicts = feedback.verdicts_of(db(), own(Job, render.job_id))
    about = {"job_id": render.job_id, "kind": render.kind, "options": render.order["options"]}
    return RenderView(
        **progress_of(render),
        **about,
        files=list(map(_file_view, made.files)),
        cuts=made.cuts,
        outdated=follows and verdicts != order.verdicts,
    )


def _file_view(file: StoredFile) -> FileView:
    saved_as = file.download_name or file.name
    url = absolute(objects().download_url(file.key, saved_as))
    return FileView(**file.model_dump(exclude={"download_name"}), download_name=saved_as, url=url)


def _accepted(render: Render) -> Response:
    return reply(_view(render), 202, location=f"/v1/renders/{render.id}")


def _recorded_job(path: JobPath) -> Job:
    job = own(Job, path.job_id, lock=True)
    require_recording(job.filename)
    return job


def _order(job: Job, body: _Steered) -> Order:
    return Order(
        options=body.model_dump(mode="json", exclude={"use_feedback"}),
        verdicts=feedback.verdicts_of(db(), job) if body.use_feedback else [],
        follows_feedback=body.use_feedback,
    )


@api.post("/jobs/<job_id>/reels", responses={202: RenderView})
@needs("submit", "review")
def create_reel(path: JobPath, body: NewReel) -> Response:
    """Make a reel"""
    job = _recorded_job(path)
    result, order = read_result(db(), job), _order(job, body)
    check_reel(result, body, order.verdicts)
    if body.use_feedback:
        learned = feedback.summarise(db(), job.tenant_id, result.sport).event_weights
        order.options["weights"] = dict([*learned.items(), *body.weights.items()][-MOST_WEIGHTS:])
    return _accepted(renders.order_render(db(), job, "reel", order))


@api.post("/jobs/<job_id>/clips", responses={202: RenderView})
@needs("submit", "review")
def create_clips(path: JobPath, body: NewClips) -> Response:
    """Make a clip and a thumbnail of each highlight"""
    job = _recorded_job(path)
    order = _order(job, body)
    cuts_to_clip(read_result(db(), job).highlights, order.verdicts)
    return _accepted(renders.order_render(db(), job, "clips", order))


@api.post("/jobs/<job_id>/exports", responses={202: RenderView})
@needs("submit", "review")
def create_export(path: JobPath, body: NewExport) -> Response:
    """Export an edit list, chapters or CSV"""
    job = own(Job, path.job_id, lock=True)
    order = _order(job, body)
    order.options["rate"] = None if body.rate is None else str(parse_rate(str(body.rate)))
    if body.reel_id:
        reel = own(Render, body.reel_id)
        order.reel, order.reel_name = _cuts_of(reel, job), renders.reel_name(reel)
    else:
        cuts_to_show(read_result(db(), job).highlights, order.verdicts)
    return _accepted(renders.order_render(db(), job, "export", order))


def _cuts_of(reel: Render, job: Job) -> list[Cut]:
    if (reel.kind, reel.job_id) != ("reel", job.id):
        raise InvalidInput(f"{reel.id} is not a reel of job {job.id}")
    if reel.made is None:
        raise Conflict(f"reel {reel.id} has not been made")
    return RenderOutput.model_validate(reel.made).cuts


@api.post("/jobs/<job_id>/thumbnails", responses={202: RenderView})
@needs("read")
def create_thumbnails(path: JobPath) -> Response:
    """Make a small picture of each highlight
    Asking again gives the same render, unless it failed."""
    return _accepted(renders.order_once(db(), _recorded_job(path), "thumbnails"))


@api.post("/jobs/<job_id>/preview", responses={202: RenderView})
@needs("read")
def create_preview(path: JobPath) -> Response:
    """Get the recording in a form that browsers play
    That is the upload itself where it can be, or else a small copy. Asking again gives the same render."""
    return _accepted(renders.order_once(db(), _recorded_job(path), "preview"))


@api.get("/jobs/<job_id>/renders", responses={200: RenderPage})
@needs("read")
def list_renders(path: JobPath, query: PageQuery) -> Response:
    """List a job's renders"""
    job = own(Job, path.job_id)
    rows, cursor = own_page(Render, query, Render.job_id == job.id)
    verdicts = feedback.verdicts_of(db(), job)
    return reply(RenderPage(data=[_view(row, verdicts) for row in rows], next_cursor=cursor))


@api.get("/renders/<render_id>", responses={200: RenderView})
@needs("read")
def get_render(path: RenderPath) -> Response:
    """Get a render, with fresh links to its files"""
    return polled(_view(own(Render, path.render_id)))


@api.delete("/renders/<render_id>", responses={204: None})
@needs("review")
def delete_render(path: RenderPath) -> Response:
    """Delete a render and its files, or stop it"""
    renders.delete_render(db(), own(Render, path.render_id))
    return no_content()
