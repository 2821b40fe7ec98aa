import secrets
from typing import Literal

from flask import Response
from flask_openapi3 import APIBlueprint, Tag
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from matchreel_api.access import bearer_token, unauthorized
from matchreel_api.metrics import ServiceMetrics
from matchreel_api.routing import reply
from matchreel_store.health import Readiness, readiness
from matchreel_store.settings import service_settings

api = APIBlueprint("health", __name__, abp_tags=[Tag(name="health")])


class Liveness(BaseModel):
    status: Literal["alive"]


@api.get("/healthz", responses={200: Liveness}, operation_id="live")
def live() -> Response:
    """Whether this process answers"""
    return reply(Liveness(status="alive"))


@api.get("/readyz", responses={200: Readiness, 503: Readiness}, operation_id="ready")
def ready() -> Response:
    """Whether jobs can be taken, and what would hold them up"""
    report = readiness()
    return reply(report, 503 if report.status == "unavailable" else 200)


@api.get("/metrics", doc_ui=False)
def metrics() -> Response:
    # They cover all tenants, so no tenant's key will do.
    token = service_settings().metrics_token
    if not token or not secrets.compare_digest(token.encode(), bearer_token().encode()):
        return unauthorized("send MATCHREEL_METRICS_TOKEN as `Authorization: Bearer TOKEN`")
    return Response(generate_latest(ServiceMetrics()), content_type=CONTENT_TYPE_LATEST)
