"""Starts jobs from S3's event notifications.

An event is taken only as a hint to look at the object, and one job is started for each content found
there. So events that come twice, late or out of order do no harm.
"""

import hashlib
from urllib.parse import unquote_plus

from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel.options import Options
from matchreel_store.errors import NotFound
from matchreel_store.grants import covering_grants, pin_object, save_pinned
from matchreel_store.jobs import create_job
from matchreel_store.logs import log
from matchreel_store.models import default_model
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.tenants import Grant
from matchreel_store.tables.uploads import Arrival


class EventBucket(BaseModel):
    name: str = Field(max_length=63, pattern=r"^[^\x00]*$")


class EventObject(BaseModel):
    key: str = Field(max_length=3072, description="Form-encoded.")


class EventSubject(BaseModel):
    bucket: EventBucket
    object: EventObject


class EventRecord(BaseModel):
    eventName: str
    s3: EventSubject


class S3Event(BaseModel):
    """S3's own format. Its test event has no records."""

    Records: list[EventRecord] = Field(default=[], max_length=100)


def start_jobs(session: Session, event: S3Event, only_tenant: str | None = None) -> list[Job]:
    jobs = []
    for record in event.Records:
        if record.eventName.removeprefix("s3:").startswith("ObjectCreated:"):
            key = unquote_plus(record.s3.object.key)
            for tenant_id, grant in covering_grants(session, record.s3.bucket.name, key).items():
                is_wanted = key.lower().endswith(tuple(grant.suffixes) or "")
                if is_wanted and only_tenant in (None, tenant_id) and (job := _start(session, grant, key)):
                    jobs.append(job)
    return jobs


def _start(session: Session, grant: Grant, key: str) -> Job | None:
    address = f"s3://{grant.bucket}/{key}"
    try:
        pinned = pin_object(session, grant.tenant_id, address)
    except (NotFound, InvalidInput) as error:
        log.warning("event skipped", tenant_id=grant.tenant_id, reason=str(error))
        return None
    digest = hashlib.sha256(f"{address} {pinned.origin_etag}".encode()).hexdigest()
    first_sight = insert(Arrival).values(tenant_id=grant.tenant_id, digest=digest).on_conflict_do_nothing()
    if session.scalar(first_sight.returning(Arrival.digest)) is None:
        return None
    options = Options.model_validate(grant.options)
    model = default_model(session, grant.tenant_id, options.resolved_sport().name)
    return create_job(session, save_pinned(session, pinned), options, model=model)
