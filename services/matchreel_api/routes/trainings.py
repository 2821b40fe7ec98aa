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
    polled,
    reply,
    tenant_id,
)
from matchreel_store.tables.publishing import Training
from matchreel_store.trainings import order_training
from matchreel_store.work_view import TrainingView

api = api_blueprint("trainings")


class TrainingPath(BaseModel):
    training_id: Id


class NewTraining(Body):
    sport: Phrase | None = Field(default=None, description="By default, the one with most reviewed matches.")


class TrainingPage(Page[TrainingView]):
    pass


@api.post("/trainings", responses={202: TrainingView})
@needs("review")
def create_training(body: NewTraining) -> Response:
    """Train a model from the tenant's feedback
    It becomes the default only if it beats the current one by more than chance, and finds no fewer goals."""
    training = order_training(db(), tenant_id(), body.sport)
    return reply(TrainingView.of(training), 202, location=f"/v1/trainings/{training.id}")


@api.get("/trainings", responses={200: TrainingPage})
@needs("read")
def list_trainings(query: PageQuery) -> Response:
    """List trainings"""
    rows, cursor = own_page(Training, query)
    return reply(TrainingPage(data=list(map(TrainingView.of, rows)), next_cursor=cursor))


@api.get("/trainings/<training_id>", responses={200: TrainingView})
@needs("read")
def get_training(path: TrainingPath) -> Response:
    """Get a training, and once it has succeeded its report"""
    return polled(TrainingView.of(own(Training, path.training_id)))
