import base64
import secrets
from datetime import datetime

from flask import Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select

from matchreel.errors import LimitExceeded
from matchreel_api.access import needs
from matchreel_api.routing import (
    Body,
    Id,
    Page,
    PageQuery,
    api_blueprint,
    db,
    no_content,
    own,
    own_page,
    reply,
    tenant_id,
)
from matchreel_store.address_guard import check_url
from matchreel_store.job_state import now
from matchreel_store.tables.base import new_id
from matchreel_store.tables.webhooks import Delivery, DeliveryState, EventType, Webhook

api = api_blueprint("webhooks")

_MAX_WEBHOOKS = 50


class WebhookPath(BaseModel):
    webhook_id: Id


class DeliveryPath(BaseModel):
    delivery_id: Id


class NewWebhook(Body):
    url: str = Field(pattern=r"^https?://[!-~]+$", max_length=2000)
    events: list[EventType] = Field(
        default=["job.succeeded", "job.failed", "job.canceled"], min_length=1, max_length=20
    )


class DeliveryQuery(PageQuery):
    state: DeliveryState | None = None
    job_id: Id | None = None


class WebhookView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    url: str
    events: list[EventType]
    created_at: datetime


class CreatedWebhook(WebhookView):
    secret: str = Field(description="Verifies the signatures. It is shown only here.")


class Attempt(BaseModel):
    at: datetime
    status: int | None
    error: str | None
    took_s: float


class DeliveryView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str = Field(description="Sent as `webhook-id`, the same on every attempt.")
    webhook_id: str
    job_id: str | None = Field(description="Null for an event of no one job, such as a training's.")
    event: EventType
    state: DeliveryState
    created_at: datetime
    due_at: datetime | None = Field(description="When the next attempt is made.")
    attempts: list[Attempt]


class WebhookPage(Page[WebhookView]):
    pass


class DeliveryPage(Page[DeliveryView]):
    pass


@api.post("/webhooks", responses={201: CreatedWebhook})
@needs("admin")
def create_webhook(body: NewWebhook) -> Response:
    """Add a webhook
    It gets a POST, signed by Standard Webhooks, for each of its `events`."""
    check_url(body.url)
    if (
        db().execute(select(func.count()).where(Webhook.tenant_id == tenant_id())).scalar_one()
        >= _MAX_WEBHOOKS
    ):
        raise LimitExceeded(f"a tenant may have {_MAX_WEBHOOKS} webhooks")
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    webhook = Webhook(
        id=new_id("whk"), tenant_id=tenant_id(), url=body.url, events=body.events, secret=secret
    )
    db().add(webhook)
    db().flush()
    return reply(CreatedWebhook.model_validate(webhook), 201, location=f"/v1/webhooks/{webhook.id}")


@api.get("/webhooks", responses={200: WebhookPage})
@needs("admin")
def list_webhooks(query: PageQuery) -> Response:
    """List webhooks"""
    rows, cursor = own_page(Webhook, query)
    return reply(WebhookPage(data=list(map(WebhookView.model_validate, rows)), next_cursor=cursor))


@api.get("/webhooks/<webhook_id>", responses={200: WebhookView})
@needs("admin")
def get_webhook(path: WebhookPath) -> Response:
    """Get a webhook"""
    return reply(WebhookView.model_validate(own(Webhook, path.webhook_id)))


@api.delete("/webhooks/<webhook_id>", responses={204: None})
@needs("admin")
def delete_webhook(path: WebhookPath) -> Response:
    """Delete a webhook, with its deliveries"""
    db().delete(own(Webhook, path.webhook_id, lock=True))
    return no_content()


@api.get("/webhooks/<webhook_id>/deliveries", responses={200: DeliveryPage})
@needs("admin")
def list_deliveries(path: WebhookPath, query: DeliveryQuery) -> Response:
    """List a webhook's deliveries, with their attempts"""
    wanted = query.model_dump(include={"state", "job_id"}, exclude_none=True)
    wanted["webhook_id"] = own(Webhook, path.webhook_id).id
    rows, cursor = own_page(Delivery, query, *(getattr(Delivery, name) == wanted[name] for name in wanted))
    return reply(DeliveryPage(data=list(map(DeliveryView.model_validate, rows)), next_cursor=cursor))


@api.post("/deliveries/<delivery_id>/replay", responses={202: DeliveryView})
@needs("admin")
def replay_delivery(path: DeliveryPath) -> Response:
    """Send a delivery again, now"""
    delivery = own(Delivery, path.delivery_id, lock=True)
    delivery.due_at = now(db())
    delivery.state, delivery.failures = "pending", 0
    return reply(DeliveryView.model_validate(delivery), 202)
