"""Editors' verdicts: stored, summed up, and turned into weights for reels."""

from collections import Counter

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.render.options import event_key
from matchreel.render.verdicts import Verdict
from matchreel_store.results import require_result
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import Job, StoredHighlight
from matchreel_store.tables.publishing import Feedback

MOST_ADDED = 1000
SHORTEST_S, LONGEST_S = 0.5, 600
# An event's share of accepted clips starts from this many imagined verdicts at the tenant's usual share.
_PRIOR_VERDICTS = 4
_TELLING_RATIO = 1.25
_MOST_WEIGHTS = 50


class FeedbackSummary(BaseModel):
    reviewed_jobs: int
    accepted: int
    rejected: int
    added: int
    bad_coverage: float | None = Field(
        description="Of the judged highlights' time, the share that was rejected."
    )
    event_weights: dict[str, float] = Field(
        description="Reels use these for events that they give no weight."
    )


def give_feedback(session: Session, job: Job, number: int | None, **fields: object) -> Feedback:
    """Makes or changes the verdict on a highlight, or adds a missed one. The caller holds the job's lock."""
    require_result(job)
    row = session.scalar(select(Feedback).filter_by(job_id=job.id, highlight=number)) if number else None
    if row is None:
        row = Feedback(id=new_id("fbk"), tenant_id=job.tenant_id, job_id=job.id, highlight=number)
        fields = _as_detected(session, job, number) | fields
    change_feedback(job, row, **fields)
    session.add(row)
    session.flush()
    return row


def change_feedback(job: Job, row: Feedback, **fields: object) -> None:
    for name, value in fields.items():
        setattr(row, name, value)
    duration_s = (job.summary or {})["duration_s"]
    if row.start_s is None or row.end_s is None:
        raise InvalidInput("give the number of a highlight, or start_s and end_s for one that was missed")
    if row.highlight is None and row.verdict != "accepted":
        raise InvalidInput("only a detected highlight can be rejected: delete one that was added")
    if row.end_s > duration_s + 0.001:  # A highlight's times are rounded.
        raise InvalidInput(f"end_s is past the recording's end, at {duration_s:g} s")
    if not min(SHORTEST_S, duration_s) <= row.end_s - row.start_s <= LONGEST_S:
        raise InvalidInput(f"end_s must be {SHORTEST_S:g} to {LONGEST_S} s after start_s")


def feedback_of(session: Session, job: Job) -> list[Feedback]:
    return list(
        session.scalars(select(Feedback).filter_by(job_id=job.id).order_by(Feedback.start_s, Feedback.id))
    )


def verdicts_of(session: Session, job: Job) -> list[Verdict]:
    return [Verdict.model_validate(row, from_attributes=True) for row in feedback_of(session, job)]


def summarise(session: Session, tenant_id: str, sport: str | None = None) -> FeedbackSummary:
    of_tenant = [Feedback.tenant_id == tenant_id, Feedback.job_id == Job.id]
    of_tenant += [Job.summary["sport"].as_string() == sport] if sport else []
    detected = (StoredHighlight.job_id == Feedback.job_id) & (
        StoredHighlight.number + 1 == Feedback.highlight
    )
    kind = (Feedback.verdict, Feedback.event, Feedback.highlight.is_(None))
    sums = select(*kind, func.count(), func.sum(StoredHighlight.end_s - StoredHighlight.start_s))
    counts, seconds, liked, judged = (
        Counter[str](),
        {"accepted": 0.0, "rejected": 0.0},
        Counter[str](),
        Counter[str](),
    )
    groups = sums.select_from(Feedback).outerjoin(StoredHighlight, detected).where(*of_tenant).group_by(*kind)
    for verdict, event, added, count, clip_s in session.execute(groups):
        counts["added" if added else verdict] += count
        seconds[verdict] += clip_s or 0
        judged[event_key(event)] += count
        liked[event_key(event)] += count * (verdict == "accepted")
    judged_s = sum(seconds.values())
    return FeedbackSummary(
        reviewed_jobs=session.execute(
            select(func.count(Feedback.job_id.distinct())).where(*of_tenant)
        ).scalar_one(),
        accepted=counts["accepted"],
        rejected=counts["rejected"],
        added=counts["added"],
        bad_coverage=round(seconds["rejected"] / judged_s, 4) if judged_s else None,
        event_weights=_event_weights(liked, judged),
    )


def _event_weights(liked: Counter[str], judged: Counter[str]) -> dict[str, float]:
    """Only for events that are accepted clearly more or less often than the rest."""
    usual = (liked.total() + 1) / (judged.total() + 2)
    ratios = {
        event: (liked[event] / usual + _PRIOR_VERDICTS) / (count + _PRIOR_VERDICTS)
        for event, count in judged.most_common(_MOST_WEIGHTS)
    }
    # A rejected goal is a false alarm and no matter of taste, so it must not cost real goals their place.
    ratios["goal"] = max(ratios.get("goal", 1), 1)
    return {
        event: round(ratio, 2) for event, ratio in ratios.items() if max(ratio, 1 / ratio) > _TELLING_RATIO
    }


def _as_detected(session: Session, job: Job, number: int | None) -> dict[str, object]:
    if number is None:
        added = select(func.count()).where(Feedback.job_id == job.id, Feedback.highlight.is_(None))
        if session.execute(added).scalar_one() >= MOST_ADDED:
            raise LimitExceeded(f"a job takes {MOST_ADDED:,} added highlights at most")
        return {"verdict": "accepted"}
    if (found := session.get(StoredHighlight, (job.id, number - 1))) is None:
        raise InvalidInput(
            f"there is no highlight {number}: the job has {job.highlight_count}, counted from 1"
        )
    return {"verdict": "accepted", "start_s": found.start_s, "end_s": found.end_s, "event": found.event}
