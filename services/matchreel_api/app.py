"""The Flask app, and the way of a request through it."""

from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from typing import Any

from flask import Response, g, request
from flask_openapi3 import APIBlueprint, Info, OpenAPI

from matchreel_api import access, idempotency, problems
from matchreel_api.json_body import check_json_body
from matchreel_api.openapi import add_common_parts
from matchreel_api.routes import BLUEPRINTS
from matchreel_store.logs import log

_MOST_DRAINED_BYTES = 20_000_000


class _Service(OpenAPI):
    def dispatch_request(self) -> Any:
        # Inside dispatch, so that a commit that fails is answered like any other error.
        with ExitStack() as g.open_resources:
            if request.routing_exception or not access.needs_key():
                return super().dispatch_request()
            if refusal := access.refusal():
                return refusal
            if request.method != "GET":
                check_json_body()
            if request.method in idempotency.METHODS and (key := request.headers.get(idempotency.HEADER)):
                return idempotency.at_most_once(key, self._respond)
            return self._respond()

    def _respond(self) -> Response:
        response = self.make_response(super().dispatch_request())
        response.headers["Cache-Control"] = "private, no-cache"
        if request.method == "GET" and response.status_code == 200:
            response.add_etag()
            if "HTTP_IF_NONE_MATCH" in request.environ:
                response.make_conditional(request)
        return response


def _finish(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    body_bytes = request.content_length or 0
    if response.status_code >= 400 and 0 < body_bytes <= _MOST_DRAINED_BYTES:
        # After the answer: gunicorn drops a connection whose body is unread, often before the caller has it.
        response.call_on_close(partial(request.input_stream.read, body_bytes))
    # Polls would drown the log.
    if request.method != "GET" or response.status_code >= 400:
        log.info(
            "request",
            method=request.method,
            route=str(request.url_rule),
            status=response.status_code,
            tenant_id=g.get("tenant_id"),
            job_id=(request.view_args or {}).get("job_id"),
        )
    return response


def create_app() -> OpenAPI:
    app = _Service(
        __name__,
        info=Info(title="matchreel", version=version("matchreel")),
        security_schemes={"key": {"type": "http", "scheme": "bearer"}},
        validation_error_model=problems.Problem,
        validation_error_callback=problems.invalid_request,
        doc_ui=False,
        static_folder=None,
    )
    app.url_map.merge_slashes = False
    for blueprint in BLUEPRINTS:
        if isinstance(blueprint, APIBlueprint):
            app.register_api(blueprint)
        else:
            app.register_blueprint(blueprint)
    views = {endpoint.rpartition(".")[2]: view for endpoint, view in app.view_functions.items()}
    add_common_parts(app.api_doc, {name: access.declared_scopes(view) for name, view in views.items()})
    app.add_url_rule(access.OPENAPI_PATH, "openapi", lambda: app.api_doc)
    app.register_error_handler(Exception, problems.explain)
    app.after_request(_finish)
    return app
