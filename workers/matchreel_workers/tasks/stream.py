"""Follows a live stream. All that it learns is stored as it goes, so another worker can take it up."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from matchreel.match.chat import Message
from matchreel.match.feed import FeedEvent
from matchreel.media.playlists import PlaylistReader
from matchreel.media.web import SourceRefused, is_url
from matchreel.pipeline.stored_evidence import evidence_to_bytes
from matchreel.results import Analysis
from matchreel.settings import get_settings
from matchreel.streaming.tracking import MOST_NOTICES, Change
from matchreel_store import job_state, leases, streams
from matchreel_store.address_guard import dial, pinned
from matchreel_store.database import transaction
from matchreel_store.deletion import discard
from matchreel_store.endings import record_success
from matchreel_store.leases import Record
from matchreel_store.objects import objects
from matchreel_store.results import evidence_key, store_bulk
from matchreel_store.stream_edits import keep_edits
from matchreel_store.tables.steps import Step
from matchreel_store.tables.streams import Stream, StreamChat, StreamSegment
from matchreel_store.tables.uploads import Upload
from matchreel_workers.heartbeat import Stopped
from matchreel_workers.pipeline_job import pipeline_job
from matchreel_workers.step_task import Work, step_task
from matchreel_workers.stored_stream import earlier_evidence, recorder_of

if TYPE_CHECKING:
    from matchreel.streaming.follower import Follower
    from matchreel.streaming.receiver import Arrivals, Receiver
    from matchreel.streaming.segments import Recorder, Segment

_REPORT_EVERY_S, _CHECKPOINT_EVERY_S = 1, 20


@step_task("stream", timeout_s=2 * get_settings().max_duration_s)
def stream(work: Work) -> Record:
    from matchreel.streaming.follower import Follower
    from matchreel.streaming.receiver import Receiver

    run = _Run(work)
    job = replace(pipeline_job(run.stream.job, work.scratch), feed=())
    recorder = recorder_of(run.stream, job.options.audio_track, run.keep_segment, work.step.attempts)
    arrivals, is_live = run.arrivals(recorder)
    with Receiver(arrivals, recorder, work.scratch, run.notice, is_live=is_live) as receiver:
        earlier, clips = earlier_evidence(run.stream), work.scratch / "clips"
        follower = Follower(job, receiver, clips, run.notice, earlier=earlier, told=run.told)
        run.report(follower, receiver)
        with closing(follower.changes()) as changes:
            for change in changes:
                if change:
                    run.announce(change)
                else:
                    run.report(follower, receiver)
    return run.finish(follower, recorder)


class _Run:
    """One worker's hold on a stream. Whatever it writes, it writes only while the lease is its own."""

    def __init__(self, work: Work) -> None:
        self._work = work
        with transaction() as session:
            self.stream = session.scalars(select(Stream).filter_by(job_id=work.step.job_id)).one()
            self.told, last_at = streams.latest_changes(session, self.stream), self.stream.received_at
            self._away_s = (job_state.now(session) - last_at).total_seconds() if last_at else 0
            self._job = self.stream.job
        self._events_taken = self._chat_taken = 0
        self._reported_at, self._checkpoint_s = 0.0, self.stream.heard_until_s

    @contextmanager
    def _holding(self) -> Iterator[tuple[Session, Stream]]:
        with transaction() as session:
            if not leases.is_held(session, self._work.step):
                raise Stopped
            yield session, session.get_one(Stream, self.stream.id)

    def arrivals(self, recorder: Recorder) -> tuple[Arrivals, bool]:
        """And whether they come at their own pace."""
        from matchreel.streaming import hls, segmenter

        address, silence_s = self.stream.address, self.stream.silence_s
        on_silence = partial(self.notice, f"Nothing came for {silence_s:g} s, so the stream has ended.")
        nothing: Arrivals = (it for it in list[None]())
        if self.stream.is_stopping:
            return nothing, True
        if not is_url(address):
            return segmenter.sent_arrivals(
                pinned(address), self._work.scratch, silence_s, on_silence, self._away_s
            ), True
        reader = PlaylistReader(partial(dial, timeout_s=hls.TIMEOUT_S), hls.TIMEOUT_S)
        try:
            playlists = hls.open_playlists(reader, address, silence_s)
        except SourceRefused:
            if not recorder.segments:
                raise
            self.notice("The playlist was gone when the stream was taken up again.")
            return nothing, True
        after = recorder.segments[-1].number if recorder.segments else None
        return hls.playlist_arrivals(reader, playlists, silence_s, on_silence, after), not playlists[
            0
        ].is_finished

    def keep_segment(self, segment: Segment) -> None:
        with self._holding() as (session, stream):
            session.add(
                StreamSegment(stream_id=stream.id, number=segment.place, segment=segment.model_dump())
            )
            stream.received_until_s, stream.received_at = round(segment.end_s, 3), job_state.now(session)

    def notice(self, notice: str) -> None:
        with self._holding() as (_, stream):
            stream.notices = [*stream.notices, notice][:MOST_NOTICES]

    def announce(self, change: Change) -> None:
        key = None
        if change.clip:
            path = Path(change.clip)
            key = f"{self.stream.prefix}clips/{self._work.step.attempts}/{path.name}"
            if path.exists():  # An update may keep a clip that has been stored already.
                objects().put_file(key, path)
                path.unlink()
                path.with_suffix(".jpg").unlink(missing_ok=True)
        with self._holding() as (session, stream):
            streams.add_change(session, stream, change.model_copy(update={"clip": key}))

    def report(self, follower: Follower, receiver: Receiver) -> None:
        """Tells how far it has come, takes in what was posted, and now and then stores the evidence."""
        if time.monotonic() - self._reported_at < _REPORT_EVERY_S:
            return
        self._reported_at, heard_until_s = time.monotonic(), follower.heard_until_s
        if is_due := heard_until_s - self._checkpoint_s >= _CHECKPOINT_EVERY_S:
            objects().put(self.stream.evidence_key, evidence_to_bytes(follower.detector.evidence))
            self._checkpoint_s = heard_until_s
        with self._holding() as (session, stream):
            stream.heard_until_s, stream.dropped = heard_until_s, list(follower.detector.signals.dropped)
            if is_due:  # Hours of good work should not be failed for a few deaths along the way.
                session.execute(update(Step).filter_by(id=self._work.step.id).values(faults=0, outages=0))
            follower.add_events(map(FeedEvent.model_validate, stream.job.feed[self._events_taken :]))
            chat = select(StreamChat.messages).where(
                StreamChat.stream_id == stream.id, StreamChat.number > self._chat_taken
            )
            follower.add_chat(Message(*message) for posted in session.scalars(chat) for message in posted)
            self._events_taken, self._chat_taken = len(stream.job.feed), stream.chat_count
            if stream.is_stopping:
                receiver.stop()

    def finish(self, follower: Follower, recorder: Recorder) -> Record:
        with self._holding() as (session, stream):
            stream.is_stopping, stream.heard_until_s, stream.dropped = True, follower.heard_until_s, []
            notices, upload = stream.notices, session.get_one(Upload, self._job.upload_id)
        analysis = follower.analysis()
        analysis.result.warnings += notices
        analysis.result.audio_track = None  # The recording has only the one that was heard.
        key, path = (
            f"{upload.prefix}recording-{self._work.step.attempts}",
            self._work.scratch / "recording.ts",
        )
        recorder.join(recorder.segments, path)
        objects().put_file(key, path)
        store_bulk(self._job, analysis)
        objects().put(evidence_key(self._job), evidence_to_bytes(follower.detector.evidence))
        return partial(self._record, analysis, key, path.stat().st_size)

    def _record(self, analysis: Analysis, key: str, size_bytes: int, session: Session) -> None:
        stream = session.get_one(Stream, self.stream.id)
        upload = session.get_one(Upload, stream.job.upload_id)
        upload.object_key, upload.size_bytes = key, size_bytes
        stream.job.options = stream.job.options | {"audio_track": None}
        record_success(
            session, stream.job, analysis, on_result=lambda: keep_edits(session, stream, analysis.result)
        )
        discard(session, f"{stream.prefix}segments/")
