from datetime import datetime
from typing import Literal

from flask import Response
from pydantic import BaseModel, Field, StrictBool, StrictInt
from sqlalchemy import func, update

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
from matchreel_store import deletion, uploads
from matchreel_store.objects import objects
from matchreel_store.objects.protocol import PartSlot
from matchreel_store.tables.uploads import Upload

api = api_blueprint("uploads")

_PARTS_SHOWN = 200


class UploadPath(BaseModel):
    upload_id: Id


class NewUpload(Body):
    filename: str = Field(
        pattern=r"^[^\x00-\x1f]+$", max_length=255, description="Its ending tells a transcript from media."
    )
    size_bytes: StrictInt | None = Field(default=None, ge=1, description="If given, no other size is taken.")
    multipart: StrictBool = Field(default=False, description="Resumable, in parts. Needs `size_bytes`.")


class PartView(BaseModel):
    number: int
    offset: int
    size_bytes: int | None
    url: str = Field(description="PUT these bytes of the file here, with no API key.")


class UploadSummary(BaseModel):
    id: str
    filename: str
    size_bytes: int | None
    state: Literal["open", "complete"]
    created_at: datetime


class UploadView(UploadSummary):
    url: str | None = Field(description="PUT the whole file here, with no API key. Null if multipart.")
    missing_parts: int
    parts: list[PartView] = Field(
        description=f"The first {_PARTS_SHOWN} that are missing. Ask again for more."
    )


class UploadPage(Page[UploadSummary]):
    pass


def _summary(upload: Upload) -> UploadSummary:
    return UploadSummary(
        id=upload.id,
        filename=upload.filename,
        size_bytes=upload.size_bytes,
        state="complete" if upload.object_key else "open",
        created_at=upload.created_at,
    )


def _view(upload: Upload, missing: list[PartSlot]) -> UploadView:
    parts = [
        PartView(
            number=slot.number,
            offset=slot.offset,
            size_bytes=slot.size,
            url=absolute(objects().part_url(upload.incoming_key, upload.multipart_id or "", slot)),
        )
        for slot in missing[:_PARTS_SHOWN]
    ]
    url = parts[0].url if parts and not upload.part_bytes else None
    return UploadView(**dict(_summary(upload)), url=url, missing_parts=len(missing), parts=parts)


@api.post("/uploads", responses={201: UploadView})
@needs("submit")
def create_upload(body: NewUpload) -> Response:
    """Start an upload
    The file goes straight to storage, by the URLs in the answer. They last a day at most: get the upload
    again for fresh ones."""
    upload = uploads.create_upload(
        db(), tenant_id(), body.filename, body.size_bytes, multipart=body.multipart
    )
    return reply(_view(upload, uploads.missing_parts(upload, [])), 201, location=f"/v1/uploads/{upload.id}")


@api.get("/uploads", responses={200: UploadPage})
@needs("read")
def list_uploads(query: PageQuery) -> Response:
    """List uploads"""
    rows, cursor = own_page(Upload, query)
    return reply(UploadPage(data=list(map(_summary, rows)), next_cursor=cursor))


@api.get("/uploads/<upload_id>", responses={200: UploadView})
@needs("submit")
def get_upload(path: UploadPath) -> Response:
    """Get an upload, with fresh URLs for the parts that it lacks"""
    upload = own(Upload, path.upload_id)
    received = uploads.received_parts(upload) if upload.multipart_id and not upload.object_key else None
    if received is None:
        return reply(_view(upload, []))
    db().execute(update(Upload).filter_by(id=upload.id).values(linked_at=func.now()))
    return reply(_view(upload, uploads.missing_parts(upload, received)))


@api.post("/uploads/<upload_id>/complete", responses={200: UploadView})
@needs("submit")
def complete_upload(path: UploadPath) -> Response:
    """Complete an upload
    Its content can no longer change. Creating a job from an upload completes it too."""
    return reply(_view(uploads.whole_upload(db(), tenant_id(), path.upload_id), []))


@api.delete("/uploads/<upload_id>", responses={204: None})
@needs("submit")
def delete_upload(path: UploadPath) -> Response:
    """Delete an upload that no job uses"""
    deletion.delete_upload(db(), own(Upload, path.upload_id, lock=True))
    return no_content()
