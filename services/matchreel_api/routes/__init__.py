"""Every blueprint is listed here. Each route under /v1 declares its scope, with `access.needs`."""

from flask import Blueprint

from matchreel_api.routes import (
    brands,
    feedback,
    files,
    health,
    jobs,
    models,
    renders,
    results,
    review_page,
    s3_events,
    search,
    stream_highlights,
    streams,
    tenant,
    trainings,
    uploads,
    webhooks,
)

BLUEPRINTS: list[Blueprint] = [
    uploads.api,
    jobs.api,
    streams.api,
    stream_highlights.api,
    results.api,
    search.api,
    renders.api,
    brands.api,
    feedback.api,
    trainings.api,
    s3_events.api,
    webhooks.api,
    models.api,
    tenant.api,
    health.api,
    files.links,
    review_page.page,
]
