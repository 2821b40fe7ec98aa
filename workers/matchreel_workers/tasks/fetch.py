"""Copies a job's source, from a granted bucket or the web, so that nothing can change it under the job."""

import threading

from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError
from sqlalchemy import update
from sqlalchemy.orm import Session

from matchreel.media.download import download
from matchreel.media.web import is_url
from matchreel_store.address_guard import dial
from matchreel_store.database import transaction
from matchreel_store.errors import SourceChanged, SourceDenied
from matchreel_store.grants import head_object, split_address
from matchreel_store.leases import Record
from matchreel_store.objects import objects
from matchreel_store.objects.s3 import cause_of, s3, status_of
from matchreel_store.settings import service_settings
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.uploads import Upload
from matchreel_store.uploads import check_size
from matchreel_workers.step_task import Work, step_task

_TRANSFER = TransferConfig(multipart_threshold=128 * 2**20, multipart_chunksize=128 * 2**20)
# Tags and annotations take further rights to copy, and could set off the bucket's lifecycle rules.
_CONTENT_ONLY = {"TaggingDirective": "REPLACE", "AnnotationDirective": "EXCLUDE"}


@step_task("fetch")
def fetch(work: Work) -> Record | None:
    with transaction() as session:
        job = Job.find(session, work.step.tenant_id, work.step.subject_id)
        upload = session.get_one(Upload, job.upload_ids[work.step.chunk or 0])
    if upload.object_key:
        return None
    # A key of this attempt's own: a worker taken for dead cannot then overwrite the copy that counts.
    copy_key = f"{upload.prefix}copy-{work.step.id}-{work.step.attempts}"
    name, size_bytes = upload.filename, upload.size_bytes
    if upload.origin and is_url(upload.origin):
        limit = service_settings().max_upload_bytes
        path = download(upload.origin, work.scratch, work.progress, dial=dial, most_bytes=limit)
        # A playlist has become a file, which exports must name.
        check_size(name := path.name, size_bytes := path.stat().st_size)
        objects().put_file(copy_key, path)
    else:
        _copy(upload, copy_key, work)

    def record(session: Session) -> None:
        copied = {"object_key": copy_key, "filename": name, "size_bytes": size_bytes}
        session.execute(update(Upload).filter_by(id=upload.id, object_key=None).values(copied))
        session.execute(update(Job).filter_by(id=job.id, upload_id=upload.id).values(filename=name))

    return record


def _copy(upload: Upload, copy_key: str, work: Work) -> None:
    assert upload.origin
    bucket, key = split_address(upload.origin)
    version = {"VersionId": upload.origin_version} if upload.origin_version else {}
    changed = SourceChanged(f"{upload.origin} changed or went before it could be copied: create a new job")
    copied, lock = 0, threading.Lock()

    def on_copied(count: int) -> None:
        nonlocal copied
        with lock:
            copied += count
            work.progress(copied / (upload.size_bytes or 1))

    with s3() as client:
        try:
            client.copy(
                {"Bucket": bucket, "Key": key, **version},
                service_settings().s3_bucket,
                copy_key,
                ExtraArgs={"CopySourceIfMatch": upload.origin_etag, **_CONTENT_ONLY},
                Callback=on_copied,
                Config=_TRANSFER,
            )
        except ClientError as error:
            if status_of(error) in (404, 412):
                raise changed from error
            if status_of(error) == 403:
                raise SourceDenied(
                    f"S3 refused to copy {upload.origin} ({cause_of(error)}): restore it if it is archived, "
                    "or have the operator check the service's rights to both buckets and their keys"
                ) from error
            raise
    # Not every store honours the condition on a copy.
    if (head_object(bucket, key, **version) or {}).get("ETag") != upload.origin_etag:
        raise changed
