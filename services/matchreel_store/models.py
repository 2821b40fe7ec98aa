"""A tenant's own trained models."""

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from matchreel.models.files import Card
from matchreel_store.deletion import discard
from matchreel_store.errors import Conflict
from matchreel_store.objects import objects
from matchreel_store.tables.base import new_id
from matchreel_store.tables.jobs import UNFINISHED, Job
from matchreel_store.tables.tenants import Model, Tenant


def add_model(session: Session, tenant_id: str, card: Card, model_file: bytes) -> Model:
    model = Model(id=new_id("mdl"), tenant_id=tenant_id, card=card.model_dump(mode="json"))
    objects().put(model.object_key, model_file)
    session.add(model)
    session.flush()
    return model


def default_model(session: Session, tenant_id: str, sport: str) -> Model | None:
    """None stands for the built-in model, which also serves the sports that the default was not made for."""
    default = select(Model).filter_by(tenant_id=tenant_id, is_default=True)
    model = session.scalar(default.with_for_update(read=True, key_share=True))  # Locked against deletion.
    return model if model and model.card["settings"].get("sport", sport) == sport else None


def set_default_model(session: Session, tenant_id: str, model: Model | None) -> None:
    session.get(Tenant, tenant_id, with_for_update={"key_share": True})  # One change at a time.
    session.execute(update(Model).filter_by(tenant_id=tenant_id, is_default=True).values(is_default=False))
    if model:
        session.execute(update(Model).filter_by(id=model.id).values(is_default=True))


def delete_model(session: Session, model: Model) -> None:
    in_use = exists().where(
        Job.tenant_id == model.tenant_id, Job.state.in_(UNFINISHED), Job.model_id == model.id
    )
    if session.scalar(select(in_use)):
        raise Conflict(f"an unfinished job uses model {model.id}")
    session.delete(model)
    discard(session, model.prefix)
