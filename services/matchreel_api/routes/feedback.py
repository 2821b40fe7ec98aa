from datetime import datetime
from typing import Annotated

from flask import Response
from pydantic import BaseModel, ConfigDict, Field

from matchreel.render.options import EventName, HighlightNumber
from matchreel.sports import Phrase
from matchreel_api.job_requests import JobPath
from matchreel_api.routing import Body, Id, api_blueprint, db, no_content, own, reply, tenant_id
from matchreel_store import feedback
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Feedback, VerdictName

api = api_blueprint("feedback")

_Time = Annotated[float, Field(ge=0)]


class FeedbackPath(BaseModel):
    feedback_id: Id


class SummaryQuery(Body):
    sport: Phrase | None = Field(default=None, description="Count only this sport's jobs.")


class FeedbackChange(Body):
    """Whatever is left out stays as it is."""

    verdict: VerdictName | None = Field(default=None, description="`accepted`, where there is none yet.")
    start_s: _Time | None = None
    end_s: _Time | None = None
    event: EventName | None = Field(default=None, description="Null takes the name away.")

    def given(self) -> dict[str, object]:
        fields = self.model_dump(include=set(FeedbackChange.model_fields), exclude_unset=True)
        return {name: value for name, value in fields.items() if value is not None or name == "event"}


class NewFeedback(FeedbackChange):
    highlight: HighlightNumber | None = Field(
        default=None,
        description="Its number, from 1 in time order. Without one, this adds a missed highlight.",
    )


class FeedbackView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    job_id: str
    highlight: int | None
    verdict: VerdictName
    start_s: float
    end_s: float
    event: str | None
    updated_at: datetime


class FeedbackList(BaseModel):
    data: list[FeedbackView] = Field(description="In time order.")


@api.post("/jobs/<job_id>/feedback", responses={200: FeedbackView})
def give_feedback(path: JobPath, body: NewFeedback) -> Response:
    """Accept, reject, trim or rename a highlight, or add a missed one
    A highlight has one verdict: a later one changes it."""
    row = feedback.give_feedback(db(), own(Job, path.job_id, lock=True), body.highlight, **body.given())
    return reply(FeedbackView.model_validate(row))


@api.get("/jobs/<job_id>/feedback", responses={200: FeedbackList})
def list_feedback(path: JobPath) -> Response:
    """List a job's feedback"""
    rows = feedback.feedback_of(db(), own(Job, path.job_id))
    return reply(FeedbackList(data=list(map(FeedbackView.model_validate, rows))))


@api.patch("/feedback/<feedback_id>", responses={200: FeedbackView})
def change_feedback(path: FeedbackPath, body: FeedbackChange) -> Response:
    """Change a verdict, or an added highlight"""
    job = own(Job, own(Feedback, path.feedback_id).job_id, lock=True)
    row = own(Feedback, path.feedback_id, lock=True)
    feedback.change_feedback(job, row, **body.given())
    db().flush()
    return reply(FeedbackView.model_validate(row))


@api.delete("/feedback/<feedback_id>", responses={204: None})
def delete_feedback(path: FeedbackPath) -> Response:
    """Take back a verdict with its trim, or remove an added highlight"""
    db().delete(own(Feedback, path.feedback_id, lock=True))
    return no_content()


@api.get("/feedback-summary", responses={200: feedback.FeedbackSummary})
def get_feedback_summary(query: SummaryQuery) -> Response:
    """Get the tenant's bad coverage, and the weights that its verdicts give events"""
    return reply(feedback.summarise(db(), tenant_id(), query.sport))
