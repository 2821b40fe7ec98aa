from datetime import datetime

from flask import Response
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from matchreel.models.files import MAX_BUNDLE_BYTES, Bundle, Card
from matchreel_api.access import needs
from matchreel_api.routing import (
    Body,
    Id,
    Page,
    PageQuery,
    absolute,
    api_blueprint,
    db,
    no_content,
    own,
    own_page,
    reply,
    tenant_id,
)
from matchreel_store import deletion, models
from matchreel_store.objects import objects
from matchreel_store.tables.tenants import Model
from matchreel_store.uploads import read_small_upload, whole_upload

api = api_blueprint("models")


class ModelPath(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    model_id: Id


class NewModel(Body):
    upload_id: Id = Field(description="An upload of a file from `matchreel train`. It is used up.")
    is_default: StrictBool = False


class ModelChange(Body):
    is_default: StrictBool = Field(description="Whether jobs that name no model use this one.")


class ModelView(BaseModel):
    id: str
    is_default: bool
    card: Card
    created_at: datetime
    url: str = Field(description="Downloads the file, for an hour.")


class ModelPage(Page[ModelView]):
    pass


def _view(model: Model) -> ModelView:
    url = absolute(objects().download_url(model.object_key, f"{model.id}.zip"))
    card = Card.model_validate(model.card)
    return ModelView(
        id=model.id, is_default=model.is_default, card=card, created_at=model.created_at, url=url
    )


@api.post("/models", responses={201: ModelView})
@needs("admin")
def create_model(body: NewModel) -> Response:
    """Add a trained model"""
    upload = whole_upload(db(), tenant_id(), body.upload_id)
    model_file = read_small_upload(upload, MAX_BUNDLE_BYTES, "a model")
    card = Bundle.from_bytes(model_file, upload.filename).card
    deletion.delete_upload(db(), upload)
    model = models.add_model(db(), tenant_id(), card, model_file)
    if body.is_default:
        models.set_default_model(db(), tenant_id(), model)
    return reply(_view(model), 201, location=f"/v1/models/{model.id}")


@api.get("/models", responses={200: ModelPage})
@needs("read")
def list_models(query: PageQuery) -> Response:
    """List models"""
    rows, cursor = own_page(Model, query)
    return reply(ModelPage(data=list(map(_view, rows)), next_cursor=cursor))


@api.get("/models/<model_id>", responses={200: ModelView})
@needs("read")
def get_model(path: ModelPath) -> Response:
    """Get a model's card"""
    return reply(_view(own(Model, path.model_id)))


@api.patch("/models/<model_id>", responses={200: ModelView})
@needs("admin")
def change_model(path: ModelPath, body: ModelChange) -> Response:
    """Make a model the tenant's default, or go back to the built-in one"""
    model = own(Model, path.model_id)
    if body.is_default != model.is_default:
        models.set_default_model(db(), tenant_id(), model if body.is_default else None)
    return reply(_view(model))


@api.delete("/models/<model_id>", responses={204: None})
@needs("admin")
def delete_model(path: ModelPath) -> Response:
    """Delete a model that no unfinished job uses
    Finished jobs keep their results, and the record of its version."""
    models.delete_model(db(), own(Model, path.model_id, lock=True))
    return no_content()
