from typing import Any

from flask import Response
from pydantic import BaseModel, Field

from matchreel.errors import InvalidInput
from matchreel.render.cuts import Cut
from matchreel.render.files import require_recording
from matchreel.render.verdicts import Verdict
from matchreel_api.access import needs
from matchreel_api.job_requests import JobPath
from matchreel_api.routing import (
    Id,
    Page,
    PageQuery,
    absolute,
    api_blueprint,
    db,
    no_content,
    own,
    own_page,
    polled,
    reply,
)
from matchreel_store import feedback, renders
from matchreel_store.errors import Conflict
from matchreel_store.objects import objects
from matchreel_store.orders import order_for, roundup_order
from matchreel_store.outputs import output_ended
from matchreel_store.render_requests import ExportOptions, NewClips, NewReel, NewRoundup
from matchreel_store.renders import Order, RenderOutput, StoredFile
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render, RenderKind
from matchreel_store.work_view import WorkView, progress_of

api = api_blueprint("renders")


class RenderPath(BaseModel):
    render_id: Id


class NewExport(ExportOptions):
    reel_id: Id | None = Field(default=None, description="Export this reel's cuts, not all the highlights.")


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
    job_ids: list[str] = Field(description="Of a round-up or its export, in order, and else empty.")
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
    follows = bool(order.follows_feedback or order.verdicts) and order.reel is None and not order.so_far
    if follows and verdicts is None:
        verdicts = feedback.verdicts_of(db(), own(Job, render.job_id))
    about = {
        "job_id": render.job_id,
        "job_ids": render.job_ids,
        "kind": render.kind,
        "options": render.order["options"],
    }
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


def accepted_render(render: Render) -> Response:
    return reply(_view(render), 202, location=f"/v1/renders/{render.id}")


def _recorded_job(path: JobPath) -> Job:
    job = own(Job, path.job_id, lock=True)
    require_recording(job.filename)
    return job


@api.post("/jobs/<job_id>/reels", responses={202: RenderView})
@needs("submit", "review")
def create_reel(path: JobPath, body: NewReel) -> Response:
    """Make a reel"""
    job = _recorded_job(path)
    return accepted_render(renders.order_render(db(), job, "reel", order_for(db(), job, body)))


@api.post("/roundups", responses={202: RenderView})
@needs("submit", "review")
def create_roundup(body: NewRoundup) -> Response:
    """Make one reel from several jobs, or from results of a search
    It is deleted with any of its jobs."""
    job_ids = [match.job_id for match in body.matches]
    locked = {job_id: _recorded_job(JobPath(job_id=job_id)) for job_id in sorted(job_ids)}
    jobs = [locked[job_id] for job_id in job_ids]
    return accepted_render(renders.order_render(db(), jobs[0], "reel", roundup_order(db(), jobs, body)))


@api.get("/roundups", responses={200: RenderPage})
@needs("read")
def list_roundups(query: PageQuery) -> Response:
    """List round-ups"""
    rows, cursor = own_page(Render, query, Render.job_ids != [], Render.kind == "reel")
    return reply(RenderPage(data=[_view(row) for row in rows], next_cursor=cursor))


@api.post("/jobs/<job_id>/clips", responses={202: RenderView})
@needs("submit", "review")
def create_clips(path: JobPath, body: NewClips) -> Response:
    """Make a clip and a thumbnail of each highlight"""
    job = _recorded_job(path)
    return accepted_render(renders.order_render(db(), job, "clips", order_for(db(), job, body)))


@api.post("/jobs/<job_id>/exports", responses={202: RenderView})
@needs("submit", "review")
def create_export(path: JobPath, body: NewExport) -> Response:
    """Export an edit list, chapters or CSV"""
    job = own(Job, path.job_id, lock=True)
    reel = _made_reel(body.reel_id, job) if body.reel_id else None
    return accepted_render(renders.order_render(db(), job, "export", order_for(db(), job, body, reel)))


def _made_reel(reel_id: str, job: Job) -> Render:
    reel = own(Render, reel_id)
    if reel.kind != "reel" or job.id not in (reel.job_id, *reel.job_ids):
        raise InvalidInput(f"{reel.id} is not a reel of job {job.id}")
    if reel.made is None:
        raise Conflict(f"reel {reel.id} has not been made")
    return reel


@api.post("/jobs/<job_id>/thumbnails", responses={202: RenderView})
@needs("read")
def create_thumbnails(path: JobPath) -> Response:
    """Make a small picture of each highlight
    Asking again gives the same render, unless it failed."""
    return accepted_render(renders.order_once(db(), _recorded_job(path), "thumbnails"))


@api.post("/jobs/<job_id>/preview", responses={202: RenderView})
@needs("read")
def create_preview(path: JobPath) -> Response:
    """Get the recording in a form that browsers play
    That is the upload itself where it can be, or else a small copy. Asking again gives the same render."""
    return accepted_render(renders.order_once(db(), _recorded_job(path), "preview"))


@api.get("/jobs/<job_id>/renders", responses={200: RenderPage})
@needs("read")
def list_renders(path: JobPath, query: PageQuery) -> Response:
    """List a job's renders, and the round-ups that it is in"""
    job = own(Job, path.job_id)
    rows, cursor = own_page(Render, query, (Render.job_id == job.id) | Render.job_ids.contains([job.id]))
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
    render = own(Render, path.render_id)
    output_ended(db(), own(Job, render.job_id, lock=True), render, deleted=True)
    renders.delete_render(db(), render)
    return no_content()
