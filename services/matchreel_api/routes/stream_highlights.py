"""A running stream's highlights: their changes, an editor's edits, and clips and reels of them."""

from typing import Any, Literal

from flask import Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from matchreel.options import Options
from matchreel.results import Highlight, Result
from matchreel.streaming.tracking import Change
from matchreel_api.access import needs
from matchreel_api.routes.feedback import HighlightEdit
from matchreel_api.routes.renders import RenderView, accepted_render
from matchreel_api.routes.streams import StreamPath, locked_stream
from matchreel_api.routing import (
    Body,
    Id,
    absolute,
    api_blueprint,
    db,
    own,
    reply,
)
from matchreel_store import renders, stream_edits, streams
from matchreel_store.orders import order_for, order_from
from matchreel_store.render_requests import NewClips, NewReel
from matchreel_store.tables.jobs import UNFINISHED
from matchreel_store.tables.streams import Stream, StreamChange

api = api_blueprint("stream-highlights")


class LiveHighlightPath(StreamPath):
    highlight_id: Id


class ChangeQuery(Body):
    cursor: int = Field(default=0, ge=0, le=2**31 - 1, description="The `next_cursor` of the last answer.")
    limit: int = Field(default=100, ge=1, le=1000)


class ChangeView(Change):
    number: int = Field(description="From 1, with no gaps.")


class ChangeList(BaseModel):
    data: list[ChangeView] = Field(description="Oldest first. A clip's link expires after an hour.")
    next_cursor: int
    is_over: bool = Field(description="The stream has ended, and no change follows these.")


class LiveHighlight(BaseModel):
    state: Literal["found", "updated", "final", "retracted"]
    highlight: Highlight
    clip: str | None
    edit: dict[str, Any] = Field(description="The fields that an editor has set.")


class LiveHighlightList(BaseModel):
    data: list[LiveHighlight] = Field(description="In time order.")


def _linked(change: Change) -> dict[str, Any]:
    link = streams.with_link(change).clip
    return dict(change) | {"clip": link and absolute(link)}


def _card(stream: Stream, change: Change) -> LiveHighlight:
    state, edit = change.type.removeprefix("highlight."), stream.edits.get(change.highlight.id, {})
    return LiveHighlight.model_validate(_linked(change) | {"state": state, "edit": edit})


@api.get("/streams/<stream_id>/changes", responses={200: ChangeList})
@needs("read")
def list_changes(path: StreamPath, query: ChangeQuery) -> Response:
    """Get the changes to a stream's highlights since a cursor"""
    stream = own(Stream, path.stream_id)
    has_ended = stream.job.state not in UNFINISHED  # Read first, so that no change can come after it unseen.
    later = select(StreamChange).where(
        StreamChange.stream_id == stream.id, StreamChange.number > query.cursor
    )
    rows = db().scalars(later.order_by(StreamChange.number).limit(query.limit + 1)).all()
    data = [ChangeView(number=row.number, **_linked(Change(**row.change))) for row in rows[: query.limit]]
    cursor, is_over = data[-1].number if data else query.cursor, has_ended and len(rows) == len(data)
    return reply(ChangeList(data=data, next_cursor=cursor, is_over=is_over))


@api.get("/streams/<stream_id>/highlights", responses={200: LiveHighlightList})
@needs("read")
def list_live_highlights(path: StreamPath) -> Response:
    """Get a stream's highlights as they stand"""
    stream = own(Stream, path.stream_id)
    return reply(LiveHighlightList(data=[_card(stream, it) for it in streams.latest_changes(db(), stream)]))


@api.patch("/streams/<stream_id>/highlights/<highlight_id>", responses={200: LiveHighlight})
@needs("review")
def edit_live_highlight(path: LiveHighlightPath, body: HighlightEdit) -> Response:
    """Accept, reject, trim or rename a highlight while its stream runs"""
    change = stream_edits.find_change(db(), stream := locked_stream(path), path.highlight_id)
    stream_edits.edit_highlight(stream, change.highlight, body.changes())
    return reply(_card(stream, change))


@api.post("/streams/<stream_id>/reels", responses={202: RenderView})
@needs("submit", "review")
def create_catch_up_reel(path: StreamPath, body: NewReel) -> Response:
    """Make a reel of the stream so far"""
    if (stream := locked_stream(path)).job.state == "succeeded":
        order = order_for(db(), stream.job, body)
        return accepted_render(renders.order_render(db(), stream.job, "reel", order))
    return _order(stream, stream_edits.standing(stream, streams.latest_changes(db(), stream)), body)


@api.post("/streams/<stream_id>/highlights/<highlight_id>/clips", responses={202: RenderView})
@needs("submit", "review")
def create_live_clip(path: LiveHighlightPath, body: NewClips) -> Response:
    """Cut one highlight exactly, with an editor's trim"""
    change = stream_edits.find_change(db(), stream := locked_stream(path), path.highlight_id)
    return _order(stream, [change.highlight], body)


def _order(stream: Stream, highlights: list[Highlight], request: NewReel | NewClips) -> Response:
    sport = Options.model_validate(stream.job.options).resolved_sport().name
    so_far = Result(
        duration_s=stream.received_until_s, sport=sport, model="", signals={}, highlights=highlights
    )
    verdicts = stream_edits.verdicts_on(stream, highlights) if request.use_feedback else []
    order = order_from(db(), stream.job, request, so_far, verdicts).model_copy(update={"so_far": so_far})
    kind: Literal["reel", "clips"] = "reel" if isinstance(request, NewReel) else "clips"
    return accepted_render(renders.order_render(db(), stream.job, kind, order))
