"""Every table module is listed here, so that migrations see it."""

from matchreel_store.tables import (
    jobs,
    publishing,
    search,
    steps,
    streams,
    tenants,
    upkeep,
    uploads,
    webhooks,
)

__all__ = ["jobs", "publishing", "search", "steps", "streams", "tenants", "upkeep", "uploads", "webhooks"]
