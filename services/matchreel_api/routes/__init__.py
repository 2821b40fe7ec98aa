"""Every blueprint is listed here. Whatever lies under /v1 needs a key, unless `access` exempts it."""

from flask import Blueprint

from matchreel_api.routes import files, health, jobs, models, results, s3_events, uploads, webhooks

BLUEPRINTS: list[Blueprint] = [
    uploads.api,
    jobs.api,
    results.api,
    s3_events.api,
    webhooks.api,
    models.api,
    health.api,
    files.links,
]
