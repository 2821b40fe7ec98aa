"""A stream is a job with one step, on the live queue. Callers hold the job's row lock."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.match.chat import MAX_MESSAGES, Message
from matchreel.match.feed import MAX_FEED_EVENTS, FeedEvent
from matchreel.media.web import file_name, is_url
from matchreel.options import Options
from matchreel.settings import get_settings
from matchreel.streaming.tracking import Change
from matchreel_store import job_state
from matchreel_store.address_guard import check_stream_address
from matchreel_store.announcing import announce
from matchreel_store.errors import Conflict, Failure, QueueFull
from matchreel_store.jobs import add_job, add_step, cancel_job, set_going
from matchreel_store.objects import objects
from matchreel_store.settings import service_settings
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import UNFINISHED, Job
from matchreel_store.tables.streams import Stream, StreamChange, StreamChat
from matchreel_store.tables.uploads import Upload

StreamState = Literal["queued", "live", "ending", "ended", "failed", "canceled"]
_STATES: dict[str, StreamState] = {"processing": "live", "succeeded": "ended"}


class StreamEnded(Conflict):
    code = "stream_ended"


class StreamView(BaseModel):
    id: str
    job_id: str = Field(description="Once the stream has ended, this job has its recording and its result.")
    state: StreamState
    name: str
    received_until_s: float = Field(description="How much of it is stored.")
    heard_until_s: float = Field(description="How much of it has been analysed.")
    dropped_signals: list[str] = Field(description="Those that are left out for now, so as to keep up.")
    notices: list[str] = Field(description="What was lost, and when the analysis fell behind.")
    metadata: dict[str, Any]
    created_at: datetime
    error: Failure | None

    @classmethod
    def of(cls, stream: Stream) -> Self:
        job = stream.job
        is_ending = stream.is_stopping and job.state in UNFINISHED
        own = ("id", "job_id", "received_until_s", "heard_until_s", "notices", "created_at")
        return cls.model_validate(
            {name: getattr(stream, name) for name in own}
            | {
                "state": "ending" if is_ending else _STATES.get(job.state, job.state),
                "name": job.filename.removesuffix(".ts"),
                "dropped_signals": stream.dropped,
                "metadata": job.user_metadata,
                "error": job.error,
            }
        )


def create_stream(
    session: Session,
    tenant_id: str,
    address: str,
    options: Options,
    *,
    name: str | None,
    silence_s: float,
    **fields: Any,
) -> Stream:
    """`fields` are those of any job."""
    check_stream_address(address)
    check_room_for_stream(session, tenant_id)
    stem = name or (file_name(address).rpartition(".")[0] if is_url(address) else "") or "stream"
    upload = Upload(id=new_id("upl"), tenant_id=tenant_id, filename=f"{stem}.ts")
    session.add(upload)
    session.flush()
    job = add_job(session, [upload], options, **fields)
    stream = Stream(id=new_id("stm"), tenant_id=tenant_id, job=job, address=address, silence_s=silence_s)
    session.add(stream)
    add_step(session, job, "stream", stage="live", queue="live")
    set_going(session, job)
    return stream


def check_room_for_stream(session: Session, tenant_id: str) -> None:
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"matchreel streams {tenant_id}"))))
    running = (
        select(func.count(Stream.id)).join(Job).where(Job.tenant_id == tenant_id, Job.state.in_(UNFINISHED))
    )
    if session.execute(running).scalar_one() >= (limit := service_settings().max_live_streams):
        raise QueueFull(f"this tenant has {limit:,} streams that have not ended, which is the limit")


def require_running(stream: Stream) -> None:
    if stream.job.state not in UNFINISHED:
        raise StreamEnded(f"stream {stream.id} is over: go on with its job, {stream.job_id}")


def stop_stream(session: Session, stream: Stream) -> None:
    if stream.job.state == "queued" and not stream.received_until_s:
        cancel_job(session, stream.job)
    stream.is_stopping = True


def add_events(stream: Stream, events: Sequence[FeedEvent]) -> None:
    """One that it has already is left out, so a ticker may send its whole list each time."""
    require_running(stream)
    known = set(map(FeedEvent.model_validate, stream.job.feed))
    new = [event.model_dump(mode="json") for event in dict.fromkeys(events) if event not in known]
    if len(known) + len(new) > MAX_FEED_EVENTS:
        raise LimitExceeded(f"a stream takes {MAX_FEED_EVENTS:,} events at most")
    stream.job.feed = [*stream.job.feed, *new]


def add_chat(session: Session, stream: Stream, messages: Sequence[Message]) -> None:
    require_running(stream)
    if max(message.time_s for message in messages) > get_settings().max_duration_s:
        raise InvalidInput("seconds: a message's time counts from the start of the stream")
    if stream.chat_count + len(messages) > MAX_MESSAGES:
        raise LimitExceeded(f"a stream takes {MAX_MESSAGES:,} messages at most")
    stream.chat_count += len(messages)
    session.add(StreamChat(stream_id=stream.id, number=stream.chat_count, messages=list(messages)))


def add_change(session: Session, stream: Stream, change: Change) -> None:
    """Its `clip` is an object's key."""
    last = session.scalar(select(func.max(StreamChange.number)).filter_by(stream_id=stream.id)) or 0
    row = {"number": last + 1, "highlight_id": change.highlight.id, "change": change.model_dump(mode="json")}
    session.add(StreamChange(stream_id=stream.id, **row))
    about = {"stream_id": stream.id, "job_id": stream.job_id, "metadata": stream.job.user_metadata}

    def data() -> dict[str, Any]:
        return about | {"number": last + 1} | with_link(change).model_dump(mode="json", exclude={"type"})

    announce(session, stream.tenant_id, stream.job_id, change.type, job_state.now(session), data)


def with_link(change: Change) -> Change:
    link = change.clip and objects().download_url(change.clip, change.clip.rpartition("/")[2])
    return change.model_copy(update={"clip": link})


def latest_changes(session: Session, stream: Stream) -> list[Change]:
    """Each highlight's, in the order of time."""
    newest = select(func.max(StreamChange.number)).filter_by(stream_id=stream.id)
    rows = select(StreamChange.change).where(
        StreamChange.stream_id == stream.id,
        StreamChange.number.in_(newest.group_by(StreamChange.highlight_id)),
    )
    return sorted(map(Change.model_validate, session.scalars(rows)), key=lambda it: it.highlight.start_s)
