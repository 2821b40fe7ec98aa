"""What a caller has: its key's rights, and the sports that it can name."""

from flask import Response, g
from pydantic import BaseModel, Field

from matchreel_api.access import needs
from matchreel_api.routing import api_blueprint, db, reply, tenant_id
from matchreel_store.tables.tenants import Scope, Tenant

api = api_blueprint("tenant")


class KeyView(BaseModel):
    tenant: str
    scopes: list[Scope] = Field(description="Its own, and those that they include.")


@api.get("/key", responses={200: KeyView})
@needs("read", "submit")
def get_key() -> Response:
    """Get what the calling key may do"""
    return reply(KeyView(tenant=db().get_one(Tenant, tenant_id()).name, scopes=g.rights))
