"""Editors' verdicts: stored, summed up, and turned into weights for reels."""

from collections import Counter
from typing import TypedDict

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.render.options import event_key
from matchreel.render.verdicts import Verdict
from matchreel_store.errors import Conflict
from matchreel_store.results import require_result
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import Job, StoredHighlight
from matchreel_store.tables.publishing import Feedback, VerdictName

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


class Changes(TypedDict, total=False):
    verdict: VerdictName | None
    start_s: float
    end_s: float
    event: str | None
    """As typed."""
    title: str | None


def give_feedback(session: Session, job: Job, number: int, changes: Changes) -> Feedback:
    """A highlight with no verdict is accepted, unless `changes` has one. The caller holds the job's lock."""
    row = _feedback_on(session, job, number)
    row.verdict = row.verdict or "accepted"
    return change_feedback(session, job, row, changes)


def edit_highlight(session: Session, job: Job, number: int, changes: Changes) -> Feedback | None:
    """Changes those fields alone. None if the highlight is then as it was detected, with no verdict."""
    row = change_feedback(session, job, _feedback_on(session, job, number), changes)
    found = _detected(session, job, number)
    as_detected = (None, found.start_s, found.end_s, found.event, None)
    if (row.verdict, row.start_s, row.end_s, row.event, row.title) != as_detected:
        return row
    session.delete(row)
    return None


def add_highlight(session: Session, job: Job, changes: Changes, row_id: str | None = None) -> Feedback:
    require_result(job)
    if "start_s" not in changes or "end_s" not in changes:
        raise InvalidInput("give the number of a highlight, or start_s and end_s for one that was missed")
    added = select(func.count()).where(Feedback.job_id == job.id, Feedback.highlight.is_(None))
    if session.execute(added).scalar_one() >= MOST_ADDED:
        raise LimitExceeded(f"a job takes {MOST_ADDED:,} added highlights at most")
    if row_id and session.get(Feedback, row_id):
        raise Conflict(f"the id {row_id} is taken")
    row = Feedback(id=row_id or new_id("fbk"), tenant_id=job.tenant_id, job_id=job.id, verdict="accepted")
    return change_feedback(session, job, row, changes)


def change_feedback(session: Session, job: Job, row: Feedback, changes: Changes) -> Feedback:
    if "event" in changes:
        name = changes["event"]
        detected = _detected(session, job, row.highlight).event if row.highlight else None
        if name and detected and event_key(name) == event_key(detected):
            row.event, row.event_name = detected, None
        else:
            row.event, row.event_name = name and event_key(name), name
    row.verdict = changes.get("verdict", row.verdict)
    row.start_s = changes.get("start_s", row.start_s)
    row.end_s = changes.get("end_s", row.end_s)
    row.title = changes.get("title", row.title)
    _check(job, row)
    session.add(row)
    session.flush()
    return row


def _check(job: Job, row: Feedback) -> None:
    duration_s = (job.summary or {})["duration_s"]
    if row.highlight is None and row.verdict != "accepted":
        raise InvalidInput("only a detected highlight can be rejected: delete one that was added")
    if row.end_s > duration_s + 0.001:  # A highlight's times are rounded.
        raise InvalidInput(f"end_s is past the recording's end, at {duration_s:g} s")
    check_length(row.start_s, row.end_s, min(SHORTEST_S, duration_s))


def check_length(start_s: float, end_s: float, least_s: float = SHORTEST_S) -> None:
    if not least_s <= end_s - start_s <= LONGEST_S:
        raise InvalidInput(f"end_s must be {SHORTEST_S:g} to {LONGEST_S} s after start_s")


def feedback_of(session: Session, job: Job) -> list[Feedback]:
    return list(
        session.scalars(select(Feedback).filter_by(job_id=job.id).order_by(Feedback.start_s, Feedback.id))
    )


def verdicts_of(session: Session, job: Job) -> list[Verdict]:
    """A highlight that an editor took the trouble to change counts as accepted."""
    return [
        Verdict(
            highlight=row.highlight,
            verdict=row.verdict or "accepted",
            start_s=row.start_s,
            end_s=row.end_s,
            event=row.event,
            title=row.title or (row.event_name and _as_title(row.event_name)),
        )
        for row in feedback_of(session, job)
    ]


def _as_title(event_name: str) -> str:
    return (event_name[0].upper() + event_name[1:]).replace("_", " ")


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
    for verdict, event, added, count, clip_s in session.execute(groups.where(Feedback.verdict.is_not(None))):
        assert verdict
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


def _feedback_on(session: Session, job: Job, number: int) -> Feedback:
    """The stored row, or else a new one that says nothing yet."""
    found = _detected(session, job, number)
    return session.scalar(select(Feedback).filter_by(job_id=job.id, highlight=number)) or Feedback(
        id=new_id("fbk"),
        tenant_id=job.tenant_id,
        job_id=job.id,
        highlight=number,
        start_s=found.start_s,
        end_s=found.end_s,
        event=found.event,
    )


def _detected(session: Session, job: Job, number: int) -> StoredHighlight:
    require_result(job)
    if (found := session.get(StoredHighlight, (job.id, number - 1))) is None:
        raise InvalidInput(
            f"there is no highlight {number}: the job has {job.highlight_count}, counted from 1"
        )
    return found
