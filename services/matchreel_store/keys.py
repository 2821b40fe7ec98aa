"""Tenants and their API keys. A key is 256 random bits, so a plain hash keeps it safe."""

import hashlib
import re
import secrets
from collections.abc import Collection, Sequence
from typing import Any, get_args

from sqlalchemy import Row, bindparam, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel_store.database import read_row
from matchreel_store.errors import NotFound
from matchreel_store.tables.base import new_id
from matchreel_store.tables.tenants import Key, Scope, Tenant

_LIVING_KEY = select(Key.__table__.c.tenant_id, Key.__table__.c.scopes).where(
    Key.__table__.c.digest == bindparam("digest"), Key.__table__.c.revoked_at.is_(None)
)


def find_tenant(session: Session, name: str) -> Tenant:
    if tenant := session.scalar(select(Tenant).where(Tenant.name == name.lower())):
        return tenant
    raise NotFound(f"no tenant {name!r}: `matchreel keys create --tenant NAME` makes one")


def create_key(
    session: Session, tenant_name: str, label: str = "", scopes: Sequence[Scope] = ("admin",)
) -> str:
    """Makes the tenant too, if it is new. The key cannot be had again."""
    if not re.fullmatch(r"\w[\w .-]{0,99}", tenant_name):
        raise InvalidInput("a tenant's name has up to 100 letters, digits, spaces, dots and dashes")
    tenant = insert(Tenant).values(id=new_id("ten"), name=tenant_name.lower())
    session.execute(tenant.on_conflict_do_nothing())
    secret = f"mr_{secrets.token_urlsafe(32)}"
    tenant_id = find_tenant(session, tenant_name).id
    key = Key(id=new_id("key"), tenant_id=tenant_id, digest=_digest(secret), hint=secret[:7], label=label)
    key.scopes = [scope for scope in get_args(Scope) if scope in scopes]
    session.add(key)
    return secret


def revoke_key(session: Session, id_or_secret: str) -> Key:
    key = session.scalar(select(Key).where((Key.id == id_or_secret) | (Key.digest == _digest(id_or_secret))))
    if key is None:
        raise NotFound("no such key: `matchreel keys list` shows their ids")
    key.revoked_at = key.revoked_at or func.now()
    return key


def find_key(secret: str) -> Row[Any] | None:
    """Its tenant and scopes. Read on every request and never cached, so that a revocation holds at once."""
    return read_row(_LIVING_KEY, digest=_digest(secret))


def rights_of(scopes: Collection[Scope]) -> list[Scope]:
    """`admin` includes every scope, and `review` includes `read`."""
    included = {*scopes, *(["read"] if "review" in scopes else [])}
    return [scope for scope in get_args(Scope) if scope in included or "admin" in scopes]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
