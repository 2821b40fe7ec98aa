"""What has been stored of a running stream: to take it up again, or to cut from."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select

from matchreel.evidence import Evidence
from matchreel.media.source import Source
from matchreel.pipeline.result import analysis_of
from matchreel.pipeline.stored_evidence import evidence_from_bytes
from matchreel.render.verdicts import Verdict, gaps_between
from matchreel.results import Analysis, Break, Highlight
from matchreel.streaming.segments import Recorder, Segment
from matchreel.streaming.splicing import evidence_since
from matchreel_store.database import transaction
from matchreel_store.objects import PrefixStore, objects
from matchreel_store.renders import Order
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.streams import Stream, StreamSegment
from matchreel_workers.pipeline_job import pipeline_job

_MARGIN_S = 20


def recorder_of(
    stream: Stream,
    audio_track: int | None = None,
    on_stored: Callable[[Segment], None] = lambda segment: None,
    run: int = 0,
) -> Recorder:
    rows = select(StreamSegment.segment).filter_by(stream_id=stream.id).order_by(StreamSegment.number)
    with transaction() as session:
        stored = list(map(Segment.model_validate, session.scalars(rows)))
    return Recorder(PrefixStore(stream.prefix), "the stream", audio_track, stored, on_stored, run)


def earlier_evidence(stream: Stream) -> Evidence | None:
    key = stream.evidence_key
    return evidence_from_bytes(objects().get(key)) if objects().has(key) else None


def stream_so_far(job: Job, order: Order, scratch: Path) -> tuple[Analysis, Source | None]:
    """Its footage is only the segments round the highlights, or None once the job has its recording."""
    so_far = order.so_far
    assert so_far
    with transaction() as session:
        stream = session.scalars(select(Stream).filter_by(job_id=job.id)).one()
    evidence = replace(earlier_evidence(stream) or Evidence(0, {}, []), duration_s=so_far.duration_s, feed=())
    work = pipeline_job(job, scratch)
    analysis = analysis_of(evidence_since(evidence, 0), work.options, work.models, so_far.highlights)
    analysis.result.audio_track = None
    if job.state == "succeeded":
        analysis.result.duration_s = (job.summary or {})["duration_s"]
        return analysis, None
    recorder = recorder_of(stream)
    shown: list[Highlight | Verdict] = [*so_far.highlights, *order.verdicts]
    spans = [(it.start_s - _MARGIN_S, it.end_s + _MARGIN_S) for it in shown]
    # The first and the last keep the file on the stream's clock, and at its length.
    spans += [(-math.inf, 1), (so_far.duration_s - 1, so_far.duration_s)]
    wanted = {
        it.place: it
        for start_s, end_s in spans
        for it in recorder.between(start_s, min(end_s, so_far.duration_s - 0.1))
    }
    left_out = gaps_between(spans, so_far.duration_s)
    analysis.result.breaks += [Break(start_s=start_s, end_s=end_s) for start_s, end_s in left_out]
    return analysis, recorder.join([wanted[place] for place in sorted(wanted)], scratch / "so-far.ts")
