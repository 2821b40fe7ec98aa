from flask import Response
from pydantic import BaseModel, Field

from matchreel_api.access import needs
from matchreel_api.routing import api_blueprint, db, reply, tenant_id
from matchreel_store.arrivals import S3Event, start_jobs
from matchreel_store.job_view import JobView

api = api_blueprint("s3-events")


class StartedJobs(BaseModel):
    data: list[JobView] = Field(description="None for content seen before, or outside your grants.")


@api.post("/s3-events", responses={202: StartedJobs})
@needs("submit")
def receive_s3_event(body: S3Event) -> Response:
    """Start jobs from an S3 event, as a notification or in EventBridge's form
    Events may come twice or out of order: each content of an object gets one job."""
    started = [job for new in body.new_objects() for job in start_jobs(db(), new, only_tenant=tenant_id())]
    return reply(StartedJobs(data=list(map(JobView.of, started))), 202)
