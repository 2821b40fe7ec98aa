"""A job's result: highlights in Postgres, and the bulky timeline, transcript and signals as objects."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel.results import Analysis, Result, Timeline
from matchreel.transcripts.cues import Cue, Transcript, words_between
from matchreel_store.errors import Conflict
from matchreel_store.objects import objects
from matchreel_store.tables.jobs import Job, StoredHighlight

# The API sends these as they are stored, so a change of their shape needs other names.
_TIMELINE, _TRANSCRIPT = "timeline.v1.json", "transcript.v1.json"
_EVIDENCE = "evidence.v1.npz"
_COLUMNS = ("start_s", "end_s", "peak_s", "score", "event", "commentary", "evidence")


class NoResult(Conflict):
    code = "no_result"


def store_bulk(job: Job, analysis: Analysis) -> None:
    objects().put(job.prefix + _TIMELINE, analysis.timeline.model_dump_json().encode())
    store_cues(job, analysis.transcript)


def store_cues(job: Job, cues: list[Cue]) -> None:
    objects().put(job.prefix + _TRANSCRIPT, Transcript(cues=cues).model_dump_json().encode())


def evidence_key(job: Job) -> str:
    return job.prefix + _EVIDENCE


def store_highlights(session: Session, job: Job, result: Result) -> None:
    for number, highlight in enumerate(result.highlights):
        details = highlight.model_dump(mode="json")
        columns = {name: details.pop(name) for name in _COLUMNS}
        columns["commentary"] = _storable(highlight.commentary)
        session.add(StoredHighlight(job_id=job.id, number=number, details=details, **columns))
    session.flush()


def require_result(job: Job) -> None:
    if job.state != "succeeded":
        raise NoResult(f"job {job.id} has no result: its state is {job.state}")


def read_result(session: Session, job: Job) -> Result:
    require_result(job)
    rows = session.scalars(select(StoredHighlight).filter_by(job_id=job.id).order_by(StoredHighlight.number))
    highlights = [row.details | {name: getattr(row, name) for name in _COLUMNS} for row in rows]
    return Result.model_validate((job.summary or {}) | {"highlights": highlights})


def timeline_json(job: Job) -> bytes:
    require_result(job)
    return objects().get(job.prefix + _TIMELINE)


def transcript_json(job: Job) -> bytes:
    require_result(job)
    return objects().get(job.prefix + _TRANSCRIPT)


def read_cues(job: Job) -> list[Cue]:
    return Transcript.model_validate_json(transcript_json(job)).cues


def correct_cues(session: Session, job: Job, texts: Mapping[int, str]) -> list[Cue]:
    """`texts` are by the cues' numbers. Highlights then quote them. The caller stores the cues."""
    cues, corrected = read_cues(job), []
    for number, text in texts.items():
        if number > len(cues):
            raise InvalidInput(f"there is no cue {number}: the job has {len(cues)}, counted from 1")
        cues[number - 1] = cues[number - 1].model_copy(update={"text": " ".join(text.split())})
        corrected.append(cues[number - 1])
    for row in session.scalars(select(StoredHighlight).filter_by(job_id=job.id)):
        if any(cue.end_s >= row.start_s and cue.start_s < row.end_s for cue in corrected):
            row.commentary = _storable(words_between(cues, row.start_s, row.end_s))
    return cues


def _storable(text: str) -> str:
    return text.replace("\0", "")  # Postgres's text cannot hold it.


def read_analysis(session: Session, job: Job) -> Analysis:
    timeline = Timeline.model_validate_json(timeline_json(job))
    return Analysis(result=read_result(session, job), timeline=timeline, transcript=read_cues(job))
