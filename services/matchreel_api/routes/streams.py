from typing import Annotated, Any, Literal

from flask import Response
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import select

from matchreel.match.chat import Message
from matchreel.options import Options
from matchreel.results import Highlight, Result
from matchreel.settings import get_settings
from matchreel.streaming.detector import check_live_options
from matchreel.streaming.tracking import Change
from matchreel_api.access import needs
from matchreel_api.job_requests import MatchFacts, Metadata, Rows
from matchreel_api.routes.feedback import HighlightEdit
from matchreel_api.routes.jobs import model_and_options
from matchreel_api.routes.renders import RenderView, accepted_render
from matchreel_api.routing import (
    Body,
    Id,
    Page,
    PageQuery,
    absolute,
    api_blueprint,
    db,
    own,
    own_page,
    reply,
    tenant_id,
)
from matchreel_store import renders, stream_edits, streams
from matchreel_store.brands import require_brands
from matchreel_store.orders import order_for, order_from
from matchreel_store.render_requests import NewClips, NewReel, Outputs
from matchreel_store.streams import StreamView
from matchreel_store.tables.jobs import UNFINISHED, Job
from matchreel_store.tables.streams import Stream, StreamChange

api = api_blueprint("streams")

_Name = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f/\\]+$", max_length=200)]


class StreamPath(BaseModel):
    stream_id: Id


class LiveHighlightPath(StreamPath):
    highlight_id: Id


class NewStream(MatchFacts):
    source: str = Field(
        pattern=r"^(https?|srt|rtmp)://[!-~]+$", max_length=8000, description="An HLS, SRT or RTMP address."
    )
    name: _Name | None = Field(default=None, description="For lists and downloads.")
    silence_s: float | None = Field(
        default=None, strict=True, gt=0, le=3600, description="It has ended if nothing comes for this long."
    )
    model_id: Id | None = Field(default=None, description="As for a job.")
    options: Options = Field(default_factory=Options)
    metadata: Metadata = Field(default={}, description="Yours: up to 16 kB, returned as it is.")
    outputs: Outputs = Field(default=[])


class StreamQuery(PageQuery):
    running: bool | None = Field(
        default=None, description="Only those that have not ended, or only the rest."
    )
    job_id: Id | None = None


class StreamPage(Page[StreamView]):
    pass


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


class NewEvents(Body):
    events: Rows = Field(description="As in a job's `feed`. `time` counts from the start of the stream.")


class ChatMessage(Body):
    seconds: float | None = Field(default=None, ge=0, description="On the stream's clock. By default, now.")
    user: Annotated[str, StringConstraints(max_length=200)] | None = None
    text: Annotated[str, StringConstraints(max_length=2000)]


class NewChat(Body):
    messages: list[ChatMessage] = Field(min_length=1, max_length=5000)


def _locked(path: StreamPath) -> Stream:
    own(Job, own(Stream, path.stream_id).job_id, lock=True)
    return own(Stream, path.stream_id, lock=True)


def _linked(change: Change) -> dict[str, Any]:
    link = streams.with_link(change).clip
    return dict(change) | {"clip": link and absolute(link)}


def _card(stream: Stream, change: Change) -> LiveHighlight:
    state, edit = change.type.removeprefix("highlight."), stream.edits.get(change.highlight.id, {})
    return LiveHighlight.model_validate(_linked(change) | {"state": state, "edit": edit})


@api.post("/streams", responses={202: StreamView})
@needs("submit")
def create_stream(body: NewStream) -> Response:
    """Follow a live stream"""
    check_live_options(body.options)
    require_brands(db(), tenant_id(), body.outputs)
    model, options = model_and_options(body.model_id, body.options)
    stream = streams.create_stream(
        db(),
        tenant_id(),
        body.source,
        options,
        name=body.name,
        silence_s=body.silence_s or get_settings().stream_silence_s,
        players=body.line_up(),
        feed=body.feed_events(),
        model=model,
        metadata=body.metadata,
        outputs=body.outputs,
    )
    db().flush()
    return reply(StreamView.of(stream), 202, location=f"/v1/streams/{stream.id}")


@api.get("/streams", responses={200: StreamPage})
@needs("read")
def list_streams(query: StreamQuery) -> Response:
    """List streams"""
    is_running = Stream.job.has(Job.state.in_(UNFINISHED))
    filters = [] if query.running is None else [is_running if query.running else ~is_running]
    rows, cursor = own_page(
        Stream, query, *filters, *([Stream.job_id == query.job_id] if query.job_id else [])
    )
    return reply(StreamPage(data=list(map(StreamView.of, rows)), next_cursor=cursor))


@api.get("/streams/<stream_id>", responses={200: StreamView})
@needs("read", "submit")
def get_stream(path: StreamPath) -> Response:
    """Get a stream"""
    return reply(StreamView.of(own(Stream, path.stream_id)))


@api.post("/streams/<stream_id>/stop", responses={200: StreamView})
@needs("submit")
def stop_stream(path: StreamPath) -> Response:
    """End a stream, and keep what has arrived"""
    streams.stop_stream(db(), stream := _locked(path))
    return reply(StreamView.of(stream))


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
    change = stream_edits.find_change(db(), stream := _locked(path), path.highlight_id)
    stream_edits.edit_highlight(stream, change.highlight, body.changes())
    return reply(_card(stream, change))


@api.post("/streams/<stream_id>/events", responses={200: StreamView})
@needs("submit")
def post_events(path: StreamPath, body: NewEvents) -> Response:
    """Report events of the match, as they happen"""
    streams.add_events(stream := _locked(path), MatchFacts(feed=body.events).feed_events())
    return reply(StreamView.of(stream))


@api.post("/streams/<stream_id>/chat", responses={200: StreamView})
@needs("submit")
def post_chat(path: StreamPath, body: NewChat) -> Response:
    """Pass on messages of the stream's chat"""
    now_s = (stream := _locked(path)).received_until_s
    said = [Message(now_s if it.seconds is None else it.seconds, it.user, it.text) for it in body.messages]
    streams.add_chat(db(), stream, said)
    return reply(StreamView.of(stream))


@api.post("/streams/<stream_id>/reels", responses={202: RenderView})
@needs("submit", "review")
def create_catch_up_reel(path: StreamPath, body: NewReel) -> Response:
    """Make a reel of the stream so far"""
    if (stream := _locked(path)).job.state == "succeeded":
        order = order_for(db(), stream.job, body)
        return accepted_render(renders.order_render(db(), stream.job, "reel", order))
    return _order(stream, stream_edits.standing(stream, streams.latest_changes(db(), stream)), body)


@api.post("/streams/<stream_id>/highlights/<highlight_id>/clips", responses={202: RenderView})
@needs("submit", "review")
def create_live_clip(path: LiveHighlightPath, body: NewClips) -> Response:
    """Cut one highlight exactly, with an editor's trim"""
    change = stream_edits.find_change(db(), stream := _locked(path), path.highlight_id)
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
