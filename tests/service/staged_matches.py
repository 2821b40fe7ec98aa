"""Finished jobs whose results are staged, so that no worker has to analyse anything."""

from sqlalchemy.orm import Session

from matchreel.results import Analysis, Highlight, Result, Timeline
from matchreel.transcripts.cues import Cue
from matchreel_store import results
from matchreel_store.database import transaction
from matchreel_store.endings import record_success
from matchreel_store.tables.jobs import Job

SAID = [
    (22, "Müller shoots and it’s in"),  # noqa: RUF001
    (26, "They look shell-shocked, and the keeper"),
    (30, "is furious with Ødegaard"),
]


def staged_analysis(seconds=120, peaks=(25, 60, 98), **first_highlight):
    """Highlights from 10 s before each peak to 10 s after. The first is a goal."""
    highlights = [
        {"start_s": peak - 10, "end_s": peak + 10, "peak_s": peak, "score": 0.29, "event": "shot"}
        | {"evidence": {"yamnet": 0.2, "commentary": 0.09}}
        for peak in peaks
    ]
    highlights[0] |= {"event": "goal", "score": 0.95} | first_highlight
    said = SAID + [(at_s, f"Play goes on at {at_s}") for at_s in range(34, seconds - 4, 4)]
    score = [0.05 if any(abs(at_s - peak) < 6 for peak in peaks) else 0.01 for at_s in range(seconds)]
    return Analysis(
        result=Result(
            duration_s=seconds,
            sport="football",
            model="built-in",
            signals={},
            highlights=[Highlight(**highlight) for highlight in highlights],
        ),
        timeline=Timeline(threshold=0.2, score=score, signals={"yamnet": score, "commentary": score}),
        transcript=[Cue(start_s=at_s, end_s=at_s + 4, text=text) for at_s, text in said],
    )


def staged_job(service, tenant, analysis=None, *, content=b"a match", filename="match.srt", metadata=None):
    """The service's settings must be this process's too: see the `configure` fixture."""
    analysis = analysis or staged_analysis()
    upload_id = tenant.upload(content, filename)
    upload = tenant.ok("POST", f"/uploads/{upload_id}/complete")
    fields = {"options": {"sport": "football"}, "priority": 0, "user_metadata": metadata or {}}
    with Session(service.engine) as session, session.begin():
        job_id = upload_id.replace("upl", "job")
        job = Job(
            id=job_id, tenant_id=tenant.tenant_id, upload_id=upload_id, filename=upload["filename"], **fields
        )
        session.add(job)
    succeed(job_id, analysis)
    return job_id


def succeed(job_id, analysis, edit=lambda session, job: None):
    with transaction() as session:
        job = session.get_one(Job, job_id, with_for_update=True)
        results.store_bulk(job, analysis)
        record_success(session, job, analysis, lambda: edit(session, job))
