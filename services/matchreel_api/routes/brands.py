from datetime import datetime

from flask import Response
from pydantic import BaseModel, Field

from matchreel.render.brand import MOST_BYTES, Look
from matchreel.sports import Phrase
from matchreel_api.access import needs
from matchreel_api.routing import (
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
from matchreel_store import brands, deletion
from matchreel_store.tables.publishing import Brand
from matchreel_store.uploads import read_small_upload, whole_uploads

api = api_blueprint("brands")


class BrandPath(BaseModel):
    brand_id: Id


class NewBrand(Look):
    """Its files are uploads, which are used up."""

    name: Phrase
    logo_id: Id | None = Field(default=None, description="A PNG, JPEG or WebP picture.")
    font_id: Id | None = Field(default=None, description="A TrueType or OpenType font.")
    opening_id: Id | None = Field(
        default=None, description="An MP4 or MOV video of 30 s at most, to open each reel."
    )
    closing_id: Id | None = None


class BrandView(Look):
    id: str
    name: str
    files: dict[str, str] = Field(description="The names of its logo, font, opening and closing.")
    created_at: datetime


class BrandPage(Page[BrandView]):
    pass


def _view(brand: Brand) -> BrandView:
    return BrandView(
        id=brand.id, name=brand.name, files=brand.files, created_at=brand.created_at, **brand.look
    )


@api.post("/brands", responses={201: BrandView})
@needs("submit")
def create_brand(body: NewBrand) -> Response:
    """Store a brand
    The same name, look and files give the same brand again."""
    ids = {kind: upload_id for kind in MOST_BYTES if (upload_id := getattr(body, f"{kind}_id"))}
    uploads = dict(zip(ids, whole_uploads(db(), tenant_id(), list(ids.values())), strict=True))
    files = {
        kind: (upload.filename, read_small_upload(upload, MOST_BYTES[kind], f"a brand's {kind}"))
        for kind, upload in uploads.items()
    }
    for upload in set(uploads.values()):
        deletion.delete_upload(db(), upload)
    brand = brands.add_brand(db(), tenant_id(), body.name, body, files)
    return reply(_view(brand), 201, location=f"/v1/brands/{brand.id}")


@api.get("/brands", responses={200: BrandPage})
@needs("read", "submit")
def list_brands(query: PageQuery) -> Response:
    """List brands"""
    rows, cursor = own_page(Brand, query)
    return reply(BrandPage(data=list(map(_view, rows)), next_cursor=cursor))


@api.get("/brands/<brand_id>", responses={200: BrandView})
@needs("read", "submit")
def get_brand(path: BrandPath) -> Response:
    """Get a brand"""
    return reply(_view(own(Brand, path.brand_id)))


@api.delete("/brands/<brand_id>", responses={204: None})
@needs("admin")
def delete_brand(path: BrandPath) -> Response:
    """Delete a brand that no unfinished render uses
    Finished videos stay. An output that still names it fails."""
    brands.delete_brand(db(), own(Brand, path.brand_id, lock=True))
    return no_content()
