"""All that follows from the end of a job, a render or a training, in the transaction that records it."""

from collections.abc import Callable

from sqlalchemy.orm import Session

from matchreel.results import Analysis
from matchreel_store import job_state, outputs
from matchreel_store.announcing import announce_work
from matchreel_store.metrics import record_metric
from matchreel_store.renders import RenderOutput
from matchreel_store.results import store_highlights
from matchreel_store.search.indexing import index_job
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render, Training
from matchreel_store.tables.steps import Step
from matchreel_store.usage import add_usage


def record_success(
    session: Session, job: Job, analysis: Analysis, on_result: Callable[[], None] = lambda: None
) -> None:
    """The caller holds the job's lock, and has stored its bulk.

    Search and the outputs follow whatever feedback `on_result` gives.
    """
    result = analysis.result
    store_highlights(session, job, result)
    # The row is whole only with all of these, and the job's webhook should list its renders.
    job.finished_at, job.state, job.percent = job_state.now(session), "succeeded", 100
    job.summary = result.model_dump(mode="json", exclude={"highlights"})
    job.highlight_count = len(result.highlights)
    on_result()
    index_job(session, job, analysis.transcript)
    outputs.order_outputs(session, job)
    job_state.finish(session, job, "succeeded")
    if "live" in job.stage_s:
        add_usage(session, job.tenant_id, live_s=result.duration_s)
        return
    record_metric(session, "real_time_factor", value=sum(job.stage_s.values()) / max(result.duration_s, 1))
    add_usage(session, job.tenant_id, analysed_s=result.duration_s)


def work_ended(session: Session, step: Step) -> None:
    """For a step that drives no job, once it is done or has failed for good."""
    if step.task == "train" and (training := session.get(Training, step.subject_id)):
        announce_work(session, training, None)
    elif step.task == "render" and (render := session.get(Render, step.subject_id)):
        job = session.get(Job, step.job_id) if step.job_id else None
        if job:
            outputs.output_ended(session, job, render)
        announce_work(session, render, job)
        if step.state == "done":
            made = RenderOutput.model_validate(render.made)
            # A preview may be the upload itself.
            render.size_bytes = sum(it.size_bytes for it in made.files if it.key.startswith(render.prefix))
            add_usage(session, render.tenant_id, rendered_s=sum(cut.duration_s for cut in made.cuts))
