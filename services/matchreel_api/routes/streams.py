"""Starting and ending a stream, and telling it of its match."""

from typing import Annotated

from flask import Response
from pydantic import BaseModel, Field, StringConstraints

from matchreel.match.chat import Message
from matchreel.options import Options
from matchreel.settings import get_settings
from matchreel.streaming.detector import check_live_options
from matchreel_api.access import needs
from matchreel_api.job_requests import MatchFacts, Metadata, Rows
from matchreel_api.routes.jobs import model_and_options
from matchreel_api.routing import (
    Body,
    Id,
    Page,
    PageQuery,
    api_blueprint,
    db,
    own,
    own_page,
    reply,
    tenant_id,
)
from matchreel_store import streams
from matchreel_store.brands import require_brands
from matchreel_store.render_requests import Outputs
from matchreel_store.streams import StreamView
from matchreel_store.tables.jobs import UNFINISHED, Job
from matchreel_store.tables.streams import Stream

api = api_blueprint("streams")

_Name = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f/\\]+$", max_length=200)]


class StreamPath(BaseModel):
    stream_id: Id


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


class NewEvents(Body):
    events: Rows = Field(description="As in a job's `feed`. `time` counts from the start of the stream.")


class ChatMessage(Body):
    seconds: float | None = Field(default=None, ge=0, description="On the stream's clock. By default, now.")
    user: Annotated[str, StringConstraints(max_length=200)] | None = None
    text: Annotated[str, StringConstraints(max_length=2000)]


class NewChat(Body):
    messages: list[ChatMessage] = Field(min_length=1, max_length=5000)


def locked_stream(path: StreamPath) -> Stream:
    own(Job, own(Stream, path.stream_id).job_id, lock=True)
    return own(Stream, path.stream_id, lock=True)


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
    streams.stop_stream(db(), stream := locked_stream(path))
    return reply(StreamView.of(stream))


@api.post("/streams/<stream_id>/events", responses={200: StreamView})
@needs("submit")
def post_events(path: StreamPath, body: NewEvents) -> Response:
    """Report events of the match, as they happen"""
    streams.add_events(stream := locked_stream(path), MatchFacts(feed=body.events).feed_events())
    return reply(StreamView.of(stream))


@api.post("/streams/<stream_id>/chat", responses={200: StreamView})
@needs("submit")
def post_chat(path: StreamPath, body: NewChat) -> Response:
    """Pass on messages of the stream's chat"""
    now_s = (stream := locked_stream(path)).received_until_s
    said = [Message(now_s if it.seconds is None else it.seconds, it.user, it.text) for it in body.messages]
    streams.add_chat(db(), stream, said)
    return reply(StreamView.of(stream))
