from datetime import datetime
from typing import Annotated, ClassVar, cast

from flask import Response
from pydantic import BaseModel, ConfigDict, Field

from matchreel.render.options import HighlightNumber
from matchreel.sports import Phrase
from matchreel_api.access import needs
from matchreel_api.job_requests import JobPath
from matchreel_api.routing import Body, Id, api_blueprint, db, no_content, own, reply, tenant_id
from matchreel_store import feedback
from matchreel_store.search.indexing import index_feedback
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Feedback, VerdictName

api = api_blueprint("feedback")

_Time = Annotated[float, Field(ge=0)]


class FeedbackPath(BaseModel):
    feedback_id: Id


class SummaryQuery(Body):
    sport: Phrase | None = Field(default=None, description="Count only this sport's jobs.")


class HighlightPath(JobPath):
    number: HighlightNumber = Field(description="From 1, in time order.")


class HighlightEdit(Body):
    """Whatever is left out stays as it is."""

    verdict: VerdictName | None = Field(default=None, description="Null takes the verdict back.")
    start_s: _Time | None = None
    end_s: _Time | None = None
    event: Phrase | None = Field(default=None, description="Null takes the name away.")
    title: Phrase | None = Field(default=None, description="Null brings the highlight's own title back.")

    nullable: ClassVar[tuple[str, ...]] = ("verdict", "event", "title")

    def changes(self) -> feedback.Changes:
        given = self.model_dump(include=set(HighlightEdit.model_fields), exclude_unset=True)
        meant = {name: value for name, value in given.items() if value is not None or name in self.nullable}
        return cast(feedback.Changes, meant)


class FeedbackChange(HighlightEdit):
    """Whatever is left out stays as it is."""

    verdict: VerdictName | None = Field(default=None, description="`accepted`, where there is none yet.")

    nullable = ("event", "title")


class NewFeedback(FeedbackChange):
    highlight: HighlightNumber | None = Field(
        default=None,
        description="Its number, from 1 in time order. Without one, this adds a missed highlight.",
    )
    id: str | None = Field(
        default=None,
        pattern=r"^fbk_[0-9a-f]{26,32}$",
        description="A random id for a missed highlight, if you need to know it before the answer comes.",
    )


class FeedbackView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    job_id: str
    highlight: int | None
    verdict: VerdictName | None = Field(description="Null for a highlight that was changed but not judged.")
    start_s: float
    end_s: float
    event: str | None
    event_name: str | None = Field(description="The event as it was typed, if it is not the detected one.")
    title: str | None = Field(description="The editor's own.")
    updated_at: datetime


class FeedbackList(BaseModel):
    data: list[FeedbackView] = Field(description="In time order.")


def _with_its_job(path: FeedbackPath) -> tuple[Job, Feedback]:
    """Both locked, the job first."""
    job = own(Job, own(Feedback, path.feedback_id).job_id, lock=True)
    return job, own(Feedback, path.feedback_id, lock=True)


@api.post("/jobs/<job_id>/feedback", responses={200: FeedbackView})
@needs("review")
def give_feedback(path: JobPath, body: NewFeedback) -> Response:
    """Accept, reject, trim or rename a highlight, or add a missed one
    A highlight has one verdict: a later one changes it."""
    job = own(Job, path.job_id, lock=True)
    if body.highlight:
        row = feedback.give_feedback(db(), job, body.highlight, body.changes())
    else:
        row = feedback.add_highlight(db(), job, body.changes(), body.id)
    index_feedback(db(), job)
    return reply(FeedbackView.model_validate(row))


@api.patch("/jobs/<job_id>/highlights/<number>", responses={200: FeedbackView, 204: None})
@needs("review")
def edit_highlight(path: HighlightPath, body: HighlightEdit) -> Response:
    """Change some fields of the feedback on a highlight, and no others
    The answer is 204 if the highlight is then as it was detected, with no verdict."""
    job = own(Job, path.job_id, lock=True)
    row = feedback.edit_highlight(db(), job, path.number, body.changes())
    index_feedback(db(), job)
    return reply(FeedbackView.model_validate(row)) if row else no_content()


@api.get("/jobs/<job_id>/feedback", responses={200: FeedbackList})
@needs("read")
def list_feedback(path: JobPath) -> Response:
    """List a job's feedback"""
    rows = feedback.feedback_of(db(), own(Job, path.job_id))
    return reply(FeedbackList(data=list(map(FeedbackView.model_validate, rows))))


@api.patch("/feedback/<feedback_id>", responses={200: FeedbackView})
@needs("review")
def change_feedback(path: FeedbackPath, body: FeedbackChange) -> Response:
    """Change a verdict, or an added highlight"""
    job, row = _with_its_job(path)
    feedback.change_feedback(db(), job, row, body.changes())
    index_feedback(db(), job)
    return reply(FeedbackView.model_validate(row))


@api.delete("/feedback/<feedback_id>", responses={204: None})
@needs("review")
def delete_feedback(path: FeedbackPath) -> Response:
    """Take back a verdict with its trim, or remove an added highlight"""
    job, row = _with_its_job(path)
    db().delete(row)
    index_feedback(db(), job)
    return no_content()


@api.get("/feedback-summary", responses={200: feedback.FeedbackSummary})
@needs("read")
def get_feedback_summary(query: SummaryQuery) -> Response:
    """Get the tenant's bad coverage, and the weights that its verdicts give events"""
    return reply(feedback.summarise(db(), tenant_id(), query.sport))
