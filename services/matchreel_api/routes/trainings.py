from flask import Response
from pydantic import BaseModel, Field

from matchreel.sports import Phrase
from matchreel_api.access import needs
from matchreel_api.routing import (
    Body,
    Id,
    Page,
    PageQuery,
    api_blueprint,
    db,
    own,
    own_page,
    reply,
    tenant_id,
)
from matchreel_api.work_view import WorkView, polled, progress_of
from matchreel_store.tables.publishing import Training
from matchreel_store.trainings import TrainingReport, order_training

api = api_blueprint("trainings")


class TrainingPath(BaseModel):
    training_id: Id


class NewTraining(Body):
    sport: Phrase | None = Field(default=None, description="By default, the one with most reviewed matches.")


class TrainingView(WorkView):
    sport: str
    report: TrainingReport | None


class TrainingPage(Page[TrainingView]):
    pass


def _view(training: Training) -> TrainingView:
    return TrainingView(**progress_of(training), sport=training.sport, report=training.report)


@api.post("/trainings", responses={202: TrainingView})
@needs("review")
def create_training(body: NewTraining) -> Response:
    """Train a model from the tenant's feedback
    It becomes the default only if it beats the current one by more than chance, and finds no fewer goals."""
    training = order_training(db(), tenant_id(), body.sport)
    return reply(_view(training), 202, location=f"/v1/trainings/{training.id}")


@api.get("/trainings", responses={200: TrainingPage})
@needs("read")
def list_trainings(query: PageQuery) -> Response:
    """List trainings"""
    rows, cursor = own_page(Training, query)
    return reply(TrainingPage(data=list(map(_view, rows)), next_cursor=cursor))


@api.get("/trainings/<training_id>", responses={200: TrainingView})
@needs("read")
def get_training(path: TrainingPath) -> Response:
    """Get a training, and once it has succeeded its report"""
    return polled(_view(own(Training, path.training_id)))
