"""Files that users send straight to the object store.

Every upload is a multipart upload, even of one part. Completing it ends the power of its URLs, so the
content that a job reads cannot be overwritten, and nothing has to be copied.
"""

import math
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel_store.database import transaction
from matchreel_store.deletion import delete_upload
from matchreel_store.errors import UploadIncomplete
from matchreel_store.objects import objects
from matchreel_store.objects.protocol import PartSlot, ReceivedPart
from matchreel_store.settings import service_settings
from matchreel_store.tables.base import new_id
from matchreel_store.tables.uploads import Upload

# S3's own limits.
MAX_PARTS = 10_000
_MAX_PART_BYTES = 5 * 2**30
_USUAL_PART_BYTES = 16 * 2**20
_ABANDONED_AFTER = timedelta(days=7)
_SWEPT_AT_ONCE = 50


def check_size(name: str, size_bytes: int) -> None:
    if size_bytes == 0:
        raise InvalidInput(f"{name} is empty")
    if size_bytes > (limit := service_settings().max_upload_bytes):
        raise LimitExceeded(f"{name} has {size_bytes:,} bytes, over the limit of {limit:,}")


def create_upload(
    session: Session, tenant_id: str, filename: str, size_bytes: int | None, *, multipart: bool
) -> Upload:
    upload = Upload(id=new_id("upl"), tenant_id=tenant_id, filename=filename, size_bytes=size_bytes)
    if size_bytes is not None:
        check_size(filename, size_bytes)
        if multipart:
            upload.part_bytes = max(_USUAL_PART_BYTES, math.ceil(size_bytes / MAX_PARTS))
        elif size_bytes > _MAX_PART_BYTES:
            raise LimitExceeded("one request carries 5 GiB at most: set multipart to true")
    elif multipart:
        raise InvalidInput("a multipart upload needs size_bytes")
    upload.multipart_id = objects().start_multipart(upload.incoming_key)
    session.add(upload)
    session.flush()
    return upload


def missing_parts(upload: Upload, received: list[ReceivedPart]) -> list[PartSlot]:
    sizes = {part.number: part.size for part in received}
    return [
        slot
        for slot in _slots(upload)
        if slot.number not in sizes or slot.size not in (None, sizes[slot.number])
    ]


def received_parts(upload: Upload) -> list[ReceivedPart] | None:
    """None if the parts are joined: storage may have done that in a request whose commit then failed."""
    assert upload.multipart_id
    if objects().has(upload.incoming_key):
        return None
    return objects().received_parts(upload.incoming_key, upload.multipart_id)


def complete_upload(upload: Upload) -> None:
    """Fixes the content, once all of it is there. The caller holds the row's lock."""
    if upload.object_key or upload.multipart_id is None:
        return
    if (parts := received_parts(upload)) is not None:
        if missing := missing_parts(upload, parts):
            what = f"{len(missing)} of its parts" if upload.part_bytes else "its content"
            raise UploadIncomplete(f"upload {upload.id} still lacks {what}: PUT to its URL first")
        check_size(upload.filename, sum(part.size for part in parts))
        objects().join_parts(upload.incoming_key, upload.multipart_id, parts)
    upload.size_bytes, upload.object_key = objects().size(upload.incoming_key), upload.incoming_key


def whole_upload(session: Session, tenant_id: str, upload_id: str) -> Upload:
    """Completed if need be, and locked against deletion."""
    upload = Upload.find(session, tenant_id, upload_id, lock=True)
    complete_upload(upload)
    return upload


def whole_uploads(session: Session, tenant_id: str, upload_ids: Sequence[str]) -> list[Upload]:
    """They are locked in the order that deletion takes, so that the two cannot wait for each other."""
    found = {upload_id: whole_upload(session, tenant_id, upload_id) for upload_id in sorted(upload_ids)}
    return [found[upload_id] for upload_id in upload_ids]


def delete_abandoned_uploads() -> None:
    """Frees the parts of uploads that stopped long ago. One that lacks nothing is completed, and stays."""
    is_open = Upload.object_key.is_(None) & Upload.multipart_id.is_not(None)
    idle = select(Upload).where(is_open, Upload.linked_at < func.now() - _ABANDONED_AFTER)
    for _ in range(_SWEPT_AT_ONCE):
        with transaction() as session:
            if (upload := session.scalar(idle.limit(1).with_for_update(skip_locked=True))) is None:
                return
            try:
                complete_upload(upload)
            except UploadIncomplete, InvalidInput:
                delete_upload(session, upload)


def read_small_upload(upload: Upload, limit_bytes: int, what: str) -> bytes:
    if upload.object_key is None:
        raise UploadIncomplete(f"upload {upload.id} is not copied yet")
    if (upload.size_bytes or 0) > limit_bytes:
        raise LimitExceeded(f"{upload.filename} is over {limit_bytes // 10**6} MB, the limit for {what}")
    return objects().get(upload.object_key)


def _slots(upload: Upload) -> list[PartSlot]:
    size, step = upload.size_bytes, upload.part_bytes
    if size is None or step is None:
        return [PartSlot(1, 0, size)]
    return [PartSlot(1 + offset // step, offset, min(step, size - offset)) for offset in range(0, size, step)]
