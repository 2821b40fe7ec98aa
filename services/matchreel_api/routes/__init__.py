"""Every blueprint is listed here. Whatever lies under /v1 needs a key, unless `access` exempts it."""

from flask import Blueprint

from matchreel_api.routes import (
    feedback,
    files,
    health,
    jobs,
    models,
    renders,
    results,
    review_page,
    s3_events,
    trainings,
    uploads,
    webhooks,
)

BLUEPRINTS: list[Blueprint] = [
    uploads.api,
    jobs.api,
    results.api,
    renders.api,
    feedback.api,
    trainings.api,
    s3_events.api,
    webhooks.api,
    models.api,
    health.api,
    files.links,
    review_page.page,
]
