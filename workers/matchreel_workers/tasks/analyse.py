"""Runs one step of the pipeline."""

from functools import partial

from sqlalchemy.orm import Session

from matchreel.pipeline import steps as pipeline
from matchreel.pipeline.stored_evidence import evidence_to_bytes
from matchreel_store import job_state
from matchreel_store.database import transaction
from matchreel_store.errors import NotFound
from matchreel_store.jobs import add_step, start_over
from matchreel_store.leases import Record
from matchreel_store.objects import objects
from matchreel_store.results import evidence_key, record_success, store_bulk
from matchreel_store.tables.jobs import Job
from matchreel_workers.pipeline_job import pipeline_job
from matchreel_workers.step_task import Work, step_task

_PlannedStep = tuple[int, pipeline.Step, bool]


@step_task("analyse")
def analyse(work: Work) -> Record | None:
    with transaction() as session:
        row = Job.find(session, work.step.tenant_id, work.step.subject_id)
    job = pipeline_job(row, work.scratch)
    step = pipeline.Step(work.step.stage, work.step.chunk)
    try:
        pipeline.run_step(job, step, work.progress)
    except NotFound:
        if step == pipeline.FIRST_STEP or pipeline.is_done(job, pipeline.FIRST_STEP):
            raise
        # An earlier release planned the job, and this one reads other outputs.
        return partial(start_over, job=row)

    if step == pipeline.FIRST_STEP:
        phases = enumerate(pipeline.plan(job), start=job_state.PREPARE_PHASE + 1)
        planned = [
            # Another run on this upload may have stored the output. The last step also records the result.
            (phase, step, step != pipeline.LAST_STEP and pipeline.is_done(job, step))
            for phase, steps in phases
            for step in steps
        ]
        return partial(_record_plan, row, planned)
    if step == pipeline.LAST_STEP:
        analysis = pipeline.load_analysis(job)
        store_bulk(row, analysis)
        objects().put(evidence_key(row), evidence_to_bytes(pipeline.load_evidence(job)))
        return lambda session: record_success(session, session.get_one(Job, row.id), analysis.result)
    return None


def _record_plan(job: Job, planned: list[_PlannedStep], session: Session) -> None:
    for phase, step, is_stored in planned:
        add_step(
            session,
            job,
            "analyse",
            stage=step.stage,
            chunk=step.chunk,
            queue=step.queue,
            cost=step.cost,
            phase=phase,
            state="done" if is_stored else "waiting",
            progress=float(is_stored),
        )
