"""For each operation of the OpenAPI document, what it takes for a call to succeed."""

from collections.abc import Callable
from typing import Any

from benchmarks.service.holdings import Holdings

Arguments = dict[str, Any]
"""A `body`, a `query`, and any ids for the path other than the holdings' own."""


def _as_held(_: Holdings) -> Arguments:
    return {}


def _longest_page(_: Holdings) -> Arguments:
    return {"query": "?limit=200"}


def _canceled_job(held: Holdings) -> Arguments:
    return {"job_id": held.post(f"/jobs/{held.queued_job()}/cancel")}


def _anew(stage: str, state: str) -> Callable[[Holdings], Arguments]:
    """Ends the last order, which would otherwise be given again or stand in the way."""

    def arguments(held: Holdings) -> Arguments:
        held.end_steps(stage, state)
        return {"body": {}}

    return arguments


def _added_highlight(held: Holdings) -> Arguments:
    return {"feedback_id": held.post(f"/jobs/{held.ids['job_id']}/feedback", start_s=50, end_s=60)}


def _other_default(held: Holdings) -> Arguments:
    return {"model_id": held.model(), "body": {"is_default": True}}


# Reading comes first, since writing makes the lists longer.
OPERATIONS: dict[str, Callable[[Holdings], Arguments]] = {
    "live": _as_held,
    "ready": _as_held,
    "get_key": _as_held,
    "get_usage": _as_held,
    "list_sports": _as_held,
    "get_upload": _as_held,
    "list_uploads": _longest_page,
    "get_job": _as_held,
    "list_jobs": _longest_page,
    "list_steps": _as_held,
    "get_highlights": _as_held,
    "get_timeline": _as_held,
    "get_transcript": _as_held,
    "get_webvtt": _as_held,
    "search": lambda _: {"query": "?q=keeper&limit=200"},
    "get_stream": _as_held,
    "list_streams": _longest_page,
    "list_changes": _longest_page,
    "list_live_highlights": _as_held,
    "get_render": _as_held,
    "list_renders": _longest_page,
    "list_roundups": _longest_page,
    "get_brand": _as_held,
    "list_brands": _longest_page,
    "list_feedback": _as_held,
    "get_feedback_summary": _as_held,
    "get_training": _as_held,
    "list_trainings": _longest_page,
    "get_webhook": _as_held,
    "list_webhooks": _longest_page,
    "list_deliveries": _longest_page,
    "get_model": _as_held,
    "list_models": _longest_page,
    "create_upload": lambda held: {"body": held.large_upload},
    "complete_upload": lambda held: {"upload_id": held.upload()},
    "delete_upload": lambda held: {"upload_id": held.post("/uploads", **held.large_upload)},
    "create_job": lambda held: {"body": {"upload_id": held.upload(), "options": {"sport": "football"}}},
    "cancel_job": lambda held: {"job_id": held.queued_job()},
    "retry_job": _canceled_job,
    "rerun_job": lambda _: {"body": {"options": {"threshold": 0.3}}},
    "delete_job": lambda held: {"job_id": held.finished_job()},
    "create_stream": lambda held: {"body": {"source": f"{held.service.url}/live.m3u8"}},
    "stop_stream": lambda held: {"stream_id": held.stream()},
    "edit_live_highlight": lambda _: {"body": {"title": "A title"}},
    "post_events": lambda _: {"body": {"events": [{"minute": 3, "event": "goal"}]}},
    "post_chat": lambda _: {"body": {"messages": [{"text": "What a goal"}] * 100}},
    "create_catch_up_reel": lambda _: {"body": {"seconds": 180}},
    "create_live_clip": lambda _: {"body": {}},
    "create_reel": lambda _: {"body": {"seconds": 180}},
    "create_roundup": lambda held: {"body": {"seconds": 180, "matches": [{"job_id": held.ids["job_id"]}]}},
    "create_brand": lambda _: {"body": {"name": "Rovers", "colour": "#c8102e"}},
    "delete_brand": lambda held: {"brand_id": held.post("/brands", name="Passing")},
    "correct_transcript": lambda _: {"body": {"cues": [{"number": 1, "text": "A correction"}]}},
    "create_clips": lambda _: {"body": {}},
    "create_export": lambda _: {"body": {"format": "csv"}},
    "create_thumbnails": _anew("thumbnails", "failed"),
    "create_preview": _anew("preview", "failed"),
    "delete_render": lambda held: {"render_id": held.render(held.ids["job_id"], "clips")},
    "give_feedback": lambda _: {"body": {"start_s": 30, "end_s": 40}},
    "edit_highlight": lambda _: {"number": 1, "body": {"title": "A title"}},
    "change_feedback": lambda held: _added_highlight(held) | {"body": {"event": "corner"}},
    "delete_feedback": _added_highlight,
    "create_training": _anew("train", "done"),
    "create_webhook": lambda held: {"body": {"url": f"{held.service.url}/hook"}},
    "delete_webhook": lambda held: {"webhook_id": held.webhook()},
    "replay_delivery": _as_held,
    "create_model": lambda held: {"body": {"upload_id": held.tenant.upload(held.model_file, "model.zip")}},
    "change_model": _other_default,
    "delete_model": lambda held: {"model_id": held.model()},
    "receive_s3_event": lambda held: {"body": {"Records": held.arrivals()}},
}
