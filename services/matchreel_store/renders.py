"""Orders for reels, clips, exports, thumbnails and previews, which cpu-queue workers fill."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel.render.cuts import Cut
from matchreel.render.verdicts import Verdict
from matchreel.results import Result
from matchreel_store.deletion import discard
from matchreel_store.dispatch import enqueue
from matchreel_store.errors import QueueFull
from matchreel_store.results import require_result
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render, RenderKind
from matchreel_store.tables.steps import IS_OPEN, Step

MOST_UNFINISHED = 1000


class OrderedMatch(BaseModel):
    job_id: str
    verdicts: list[Verdict]


class Order(BaseModel):
    format: Literal[1] = 1
    options: dict[str, Any] = {}
    verdicts: list[Verdict] = []
    follows_feedback: bool | None = Field(default=None, description="0.2.0 did not say.")
    reel: list[Cut] | None = Field(default=None, description="The cuts that an export is of.")
    reel_name: str = Field(default="reel", description="What tells that reel from the job's others.")
    so_far: Result | None = Field(default=None, description="A running stream's highlights, as they stood.")
    matches: list[OrderedMatch] = Field(default=[], description="Of a round-up, or of its export.")


class StoredFile(BaseModel):
    name: str
    download_name: str | None = None
    key: str
    size_bytes: int
    highlight: int | None = None


class RenderOutput(BaseModel):
    format: Literal[1] = 1
    files: list[StoredFile]
    cuts: list[Cut] = []


def reel_name(render: Render) -> str:
    """Such as `reel-60s-9x16-7k2m`."""
    options = render.order["options"]
    shape = [] if options["shape"] == "source" else [options["shape"].replace(":", "x")]
    return "-".join(
        ["roundup" if render.job_ids else "reel", f"{options['seconds']:g}s", *shape, render.id[-4:]]
    )


def order_render(session: Session, job: Job, kind: RenderKind, order: Order) -> Render:
    """The caller holds the job's lock."""
    if order.so_far is None:
        require_result(job)
    unfinished = select(func.count()).where(Step.tenant_id == job.tenant_id, IS_OPEN, Step.task == "render")
    if session.execute(unfinished).scalar_one() >= MOST_UNFINISHED:
        raise QueueFull(f"this tenant has {MOST_UNFINISHED:,} unfinished renders, which is the limit")
    return add_render(session, job, kind, order)


def add_render(session: Session, job: Job, kind: RenderKind, order: Order) -> Render:
    """Whatever the tenant's queue holds: a job's outputs were accepted with the job."""
    render_id = new_id("rnd")
    step = enqueue(session, "render", tenant_id=job.tenant_id, subject_id=render_id, job_id=job.id)
    step.stage = kind
    render = Render(
        id=render_id,
        tenant_id=job.tenant_id,
        job_id=job.id,
        job_ids=[match.job_id for match in order.matches],
        step=step,
        kind=kind,
        order=order.model_dump(mode="json"),
    )
    session.add(render)
    session.flush()
    return render


def order_once(session: Session, job: Job, kind: RenderKind) -> Render:
    """For a kind that has no options: the job's own, unless that failed."""
    latest = session.scalar(
        select(Render).filter_by(job_id=job.id, kind=kind).order_by(Render.id.desc()).limit(1)
    )
    return latest if latest and latest.step.state != "failed" else order_render(session, job, kind, Order())


def delete_render(session: Session, render: Render) -> None:
    """A worker that is making it stops when it next renews its lease."""
    session.delete(render.step)  # The render's row goes with it.
    discard(session, render.prefix)
