"""Objects in other buckets that the operator lets a tenant read."""

import re
from typing import Any

from botocore.exceptions import ClientError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel.media.web import file_name, is_url
from matchreel_store.address_guard import check_url
from matchreel_store.errors import NotFound, NotGranted, SourceDenied
from matchreel_store.objects.s3 import s3, status_of
from matchreel_store.settings import service_settings
from matchreel_store.tables.base import new_id
from matchreel_store.tables.tenants import Grant
from matchreel_store.tables.uploads import Upload
from matchreel_store.uploads import check_size

ADDRESS = r"^s3://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])(?:/([^\x00-\x1f]*))?$"
SOURCE = rf"{ADDRESS}|^https?://[^\x00-\x1f]+$"
_LONGEST_KEY_BYTES = 1024


def split_address(address: str) -> tuple[str, str]:
    if not (match := re.fullmatch(ADDRESS, address)):
        raise InvalidInput(f"{address!r} is not an address like s3://bucket/key")
    return match[1], match[2] or ""


def add_grant(
    session: Session, tenant_id: str, address: str, suffixes: list[str], options: dict[str, Any]
) -> Grant:
    bucket, prefix = _folder(address)
    if bucket == service_settings().required("s3_bucket"):
        raise InvalidInput(f"{bucket} holds every tenant's files, so no part of it can be granted")
    remove_grant(session, tenant_id, address)
    grant = Grant(
        id=new_id("grt"),
        tenant_id=tenant_id,
        bucket=bucket,
        prefix=prefix,
        suffixes=suffixes,
        options=options,
    )
    session.add(grant)
    return grant


def remove_grant(session: Session, tenant_id: str, address: str) -> bool:
    bucket, prefix = _folder(address)
    same = delete(Grant).filter_by(tenant_id=tenant_id, bucket=bucket, prefix=prefix)
    return session.scalar(same.returning(Grant.id)) is not None


def covering_grants(session: Session, bucket: str, key: str) -> dict[str, Grant]:
    """The narrowest grant of each tenant that may read this object."""
    # Some stores resolve dots in a key, which would lead out of the prefix.
    if {".", ".."} & set(re.split(r"[/\\]", key)):
        return {}
    grants = session.scalars(select(Grant).where(Grant.bucket == bucket).order_by(Grant.prefix))
    return {grant.tenant_id: grant for grant in grants if key.startswith(grant.prefix)}


def pin_object(session: Session, tenant_id: str, address: str) -> Upload:
    """An upload that stands for the object as it is now, not yet saved. A job's first step copies it."""
    bucket, key = split_address(address)
    if not key or tenant_id not in covering_grants(session, bucket, key):
        raise NotGranted(f"{address} is not under a prefix granted to this tenant")
    if (head := head_object(bucket, key)) is None:
        raise NotFound(f"no object at {address}")
    check_size(address, head["ContentLength"])
    return Upload(
        id=new_id("upl"),
        tenant_id=tenant_id,
        filename=key.rpartition("/")[2],
        size_bytes=head["ContentLength"],
        origin=address,
        origin_etag=head["ETag"],
        origin_version=None if head.get("VersionId") == "null" else head.get("VersionId"),
    )


def upload_from(session: Session, tenant_id: str, source: str) -> Upload:
    """The row for a granted object or a web address. A job's first step fetches its content."""
    if not is_url(source):
        return save_pinned(session, pin_object(session, tenant_id, source))
    check_url(source, "source")
    upload = Upload(id=new_id("upl"), tenant_id=tenant_id, filename=file_name(source), origin=source)
    session.add(upload)
    session.flush()
    return upload


def save_pinned(session: Session, pinned: Upload) -> Upload:
    """Prefers an earlier copy of the same content, whose stored signals can be reused."""
    same = select(Upload).filter_by(
        tenant_id=pinned.tenant_id, origin=pinned.origin, origin_etag=pinned.origin_etag
    )
    if earlier := session.scalar(same.where(Upload.object_key.is_not(None)).limit(1).with_for_update()):
        return earlier
    session.add(pinned)
    session.flush()
    return pinned


def head_object(bucket: str, key: str, **version: str) -> dict[str, Any] | None:
    with s3() as client:
        try:
            return client.head_object(Bucket=bucket, Key=key, **version)
        except ClientError as error:
            if status_of(error) == 403:
                raise SourceDenied(
                    f"S3 denies the service access to s3://{bucket}/{key}. The operator must allow it "
                    "s3:GetObject there, and s3:ListBucket, without which an absent object is denied too."
                ) from error
            # S3 answers 400 to expired credentials too, so of those only an overlong key counts as absent.
            if status_of(error) != 404 and len(key.encode()) <= _LONGEST_KEY_BYTES:
                raise
            return None


def _folder(address: str) -> tuple[str, str]:
    """Ends the prefix with a slash, so that `club` does not also grant `club-rivals`."""
    bucket, prefix = split_address(address)
    return bucket, prefix and f"{prefix.removesuffix('/')}/"
