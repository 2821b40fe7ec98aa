"""The outputs that a job carries. Callers hold the job's row lock.

Each becomes a render in the transaction that ends the job, or the reel that it exports, and so exactly once.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput, MatchreelError, NothingToShow, describe_invalid
from matchreel.render.files import require_recording
from matchreel_store import job_state
from matchreel_store.announcing import announce_work
from matchreel_store.errors import Failure
from matchreel_store.job_view import OutputView
from matchreel_store.orders import order_for
from matchreel_store.render_requests import OUTPUTS, ExportOutput, Output, PlainOutput
from matchreel_store.renders import Order, add_render
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render


def check_outputs(outputs: Sequence[Output], filename: str) -> None:
    if any(output.kind != "export" for output in outputs):
        require_recording(filename)


def waiting_outputs(outputs: Sequence[Output]) -> list[dict[str, Any]]:
    """For a new job's `outputs` column."""
    views = (OutputView(kind=it.kind, options=it.model_dump(mode="json", exclude={"kind"})) for it in outputs)
    return [view.model_dump(mode="json") for view in views]


def outputs_of(job: Job) -> list[Output]:
    """As they were asked for."""
    return OUTPUTS.validate_python([{"kind": each["kind"], **each["options"]} for each in job.outputs])


def order_outputs(session: Session, job: Job) -> None:
    """Those that wait for nothing more. One that cannot be made is a failed render, and harms no other."""
    for _ in range(2):  # An export may stand before a reel that fails at once.
        for place in range(len(job.outputs)):
            reel_number = job.outputs[place]["options"].get("of_output")
            is_held = reel_number and job.outputs[reel_number - 1]["state"] in ("waiting", "ordered")
            if job.outputs[place]["state"] == "waiting" and not is_held:
                _order(session, job, place)


def output_ended(session: Session, job: Job, render: Render, *, deleted: bool = False) -> None:
    """Does nothing for a render that was ordered by itself."""
    for place, output in enumerate(job.outputs):
        if (output["render_id"], output["state"]) == (render.id, "ordered"):
            if deleted:
                _change(job, place, state="canceled")
            elif render.step.state == "done":
                _change(job, place, state="succeeded")
            else:
                _change(job, place, state="failed", error=render.step.error)
            order_outputs(session, job)


def _order(session: Session, job: Job, place: int) -> None:
    kind, options = job.outputs[place]["kind"], job.outputs[place]["options"]
    try:
        order, failure = _order_of(session, job, place), None
    except MatchreelError as error:
        order = Order(options=options)
        failure = Failure(code=error.code, stage=kind, message=str(error), retryable=False).model_dump()
    render = add_render(session, job, kind, order)
    _change(job, place, render_id=render.id, state="failed" if failure else "ordered", error=failure)
    if failure:
        render.step.state, render.step.error, render.step.finished_at = (
            "failed",
            failure,
            job_state.now(session),
        )
        announce_work(session, render, job)


def _order_of(session: Session, job: Job, place: int) -> Order:
    try:
        output = outputs_of(job)[place]
    except ValidationError as error:  # Another release took the request.
        raise InvalidInput(describe_invalid(error)) from error
    check_outputs([output], job.filename)  # A grant's outputs meet whatever arrives.
    if isinstance(output, PlainOutput):
        return Order()
    if not (isinstance(output, ExportOutput) and output.of_output):
        return order_for(session, job, output)
    reel = job.outputs[output.of_output - 1]
    if reel["state"] != "succeeded":
        raise NothingToShow(f"output {output.of_output}, the reel to export, was not made")
    return order_for(session, job, output, session.get_one(Render, reel["render_id"]))


def _change(job: Job, place: int, **fields: Any) -> None:
    job.outputs = [each | fields if number == place else each for number, each in enumerate(job.outputs)]
