"""Turns a request into a render's order."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel.render.filters import cuts_to_clip
from matchreel.render.options import MOST_WEIGHTS
from matchreel.render.selection import check_reel
from matchreel.render.verdicts import Verdict, cuts_to_show, picked
from matchreel.results import Result
from matchreel_store import feedback
from matchreel_store.brands import require_brands
from matchreel_store.render_requests import ExportOptions, NewClips, NewReel, NewRoundup
from matchreel_store.renders import Order, OrderedMatch, RenderOutput, reel_name
from matchreel_store.results import read_result
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render


def options_of(request: BaseModel) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude={"use_feedback", "kind", "matches"})


def order_for(
    session: Session, job: Job, request: NewReel | NewClips | ExportOptions, reel: Render | None = None
) -> Order:
    """Fixes the feedback as it stands, and refuses what would be empty. `reel` is what an export is of."""
    result = read_result(session, job)
    verdicts = feedback.verdicts_of(session, job) if request.use_feedback else []
    return order_from(session, job, request, result, verdicts, reel)


def order_from(
    session: Session,
    job: Job,
    request: NewReel | NewClips | ExportOptions,
    result: Result,
    verdicts: list[Verdict],
    reel: Render | None = None,
) -> Order:
    require_brands(session, job.tenant_id, [request])
    order = Order(options=options_of(request), verdicts=verdicts, follows_feedback=request.use_feedback)
    match request:
        case NewReel():
            check_reel([(result, verdicts)], request)
            order.options["weights"] = _weights(session, job.tenant_id, result.sport, request)
        case NewClips():
            cuts_to_clip(result, request, verdicts)
        case ExportOptions():
            order.options |= {"rate": request.exact_rate(), "reel_id": reel and reel.id}
            if reel:
                order.reel, order.reel_name = RenderOutput.model_validate(reel.made).cuts, reel_name(reel)
                order.matches = [OrderedMatch(job_id=job_id, verdicts=[]) for job_id in reel.job_ids]
            else:
                cuts_to_show(result.highlights, verdicts)
    return order


def roundup_order(session: Session, jobs: Sequence[Job], request: NewRoundup) -> Order:
    """`jobs` are those of the request's matches."""
    reviewed, recordings = [], set()
    for job, match in zip(jobs, request.matches, strict=True):
        if (recording := job.joined_id or job.upload_id) in recordings:
            raise InvalidInput(f"{job.filename} is in the round-up twice")
        recordings.add(recording)
        result = read_result(session, job)
        verdicts = feedback.verdicts_of(session, job) if request.use_feedback else []
        if match.highlight_ids or match.moments:
            added = [Verdict(highlight=None, verdict="accepted", **it.model_dump()) for it in match.moments]
            verdicts = picked(result, verdicts, match.highlight_ids, added)
        reviewed.append((result, verdicts))
    check_reel(reviewed, request)
    require_brands(session, jobs[0].tenant_id, [request])
    weights = _weights(session, jobs[0].tenant_id, reviewed[0][0].sport, request)
    matches = [OrderedMatch(job_id=job.id, verdicts=it[1]) for job, it in zip(jobs, reviewed, strict=True)]
    return Order(options=options_of(request) | {"weights": weights}, matches=matches)


def _weights(session: Session, tenant_id: str, sport: str, request: NewReel) -> dict[str, float]:
    learned = feedback.summarise(session, tenant_id, sport).event_weights if request.use_feedback else {}
    return dict([*learned.items(), *request.weights.items()][-MOST_WEIGHTS:])
