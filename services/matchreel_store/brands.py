"""A tenant's stored brands."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from matchreel.core.files import write_file
from matchreel.errors import LimitExceeded
from matchreel.render import brand as library
from matchreel_store.deletion import discard
from matchreel_store.errors import Conflict
from matchreel_store.objects import objects
from matchreel_store.tables.base import new_id
from matchreel_store.tables.publishing import Brand, Render
from matchreel_store.tables.steps import IS_OPEN, Step

MOST_BRANDS = 200


def add_brand(
    session: Session, tenant_id: str, name: str, look: library.Look, files: Mapping[str, tuple[str, bytes]]
) -> Brand:
    """`files` has the name and content of each kind. One that is stored already is not stored again."""
    for kind, (filename, content) in files.items():
        library.check_brand_file(kind, filename, content)
    fields = look.model_dump(include=set(library.Look.model_fields))
    contents = sorted((kind, hashlib.sha256(content).hexdigest()) for kind, (_, content) in files.items())
    digest = hashlib.sha256(ascii((name, fields, contents)).encode()).hexdigest()
    if same := session.scalar(select(Brand).filter_by(tenant_id=tenant_id, digest=digest).limit(1)):
        return same
    if session.execute(select(func.count()).where(Brand.tenant_id == tenant_id)).scalar_one() >= MOST_BRANDS:
        raise LimitExceeded(f"a tenant has {MOST_BRANDS} brands at most: delete one")
    names = {kind: filename for kind, (filename, _) in files.items()}
    brand = Brand(id=new_id("brd"), tenant_id=tenant_id, name=name, look=fields, files=names, digest=digest)
    for kind, (_, content) in files.items():
        objects().put(brand.prefix + kind, content)
    session.add(brand)
    session.flush()
    return brand


def require_brands(session: Session, tenant_id: str, requests: Iterable[BaseModel]) -> None:
    """Those that they name, which are then locked against deletion."""
    for brand_id in sorted(filter(None, {getattr(request, "brand_id", None) for request in requests})):
        Brand.find(session, tenant_id, brand_id, lock=True)


def fetch_brand(brand: Brand, folder: Path) -> library.Brand:
    for kind in brand.files:
        write_file(folder / kind, objects().get(brand.prefix + kind), durable=False)
    return library.Brand(**brand.look, **{kind: folder / kind for kind in brand.files})


def delete_brand(session: Session, brand: Brand) -> None:
    names_it = Render.order["options"]["brand_id"].as_string() == brand.id
    in_use = exists().where(Step.tenant_id == brand.tenant_id, IS_OPEN, Render.step_id == Step.id, names_it)
    if session.scalar(select(in_use)):
        raise Conflict(f"an unfinished render uses brand {brand.id}")
    session.delete(brand)
    discard(session, brand.prefix)
