"""Runs one step of the pipeline."""

from functools import partial

from sqlalchemy.orm import Session

from matchreel.detectors.deciding import check_model
from matchreel.pipeline import steps as pipeline
from matchreel.pipeline.job import Job as PipelineJob
from matchreel.pipeline.outputs import StartOver
from matchreel.pipeline.stored_evidence import evidence_to_bytes
from matchreel_store import job_state
from matchreel_store.database import transaction
from matchreel_store.endings import record_success
from matchreel_store.jobs import add_step, start_over
from matchreel_store.leases import Record
from matchreel_store.objects import objects
from matchreel_store.results import evidence_key, store_bulk
from matchreel_store.tables.jobs import Job
from matchreel_workers.pipeline_job import pipeline_job
from matchreel_workers.step_task import Work, step_task

_PlannedStep = tuple[int, pipeline.Step, bool]


@step_task("analyse")
def analyse(work: Work) -> Record | None:
    with transaction() as session:
        row = Job.find(session, work.step.tenant_id, work.step.subject_id)
    step = pipeline.Step(work.step.stage, work.step.chunk)
    if step != pipeline.FIRST_STEP and row.plan_version != pipeline.PLAN_VERSION:
        return partial(start_over, job=row)
    job = pipeline_job(row, work.scratch)
    try:
        if step == pipeline.LAST_STEP:
            return _finish(row, job)
        check_model(job.options, job.models)
        pipeline.run_step(job, step, work.progress)
        return partial(_record_plan, row, _plan(job)) if step == pipeline.FIRST_STEP else None
    except StartOver as cause:
        pipeline.count_restart(job, cause)
        return partial(start_over, job=row)


def _plan(job: PipelineJob) -> list[_PlannedStep]:
    phases = enumerate(pipeline.plan(job), start=job_state.PREPARE_PHASE + 1)
    steps = {step: phase for phase, steps in phases for step in steps}
    stored = pipeline.stored_steps(job, list(steps))
    return [(phase, step, step in stored) for step, phase in steps.items()]


def _finish(row: Job, job: PipelineJob) -> Record:
    analysis, evidence = pipeline.finish(job)
    store_bulk(row, analysis)
    objects().put(evidence_key(row), evidence_to_bytes(evidence))
    return lambda session: record_success(session, session.get_one(Job, row.id), analysis)


def _record_plan(job: Job, planned: list[_PlannedStep], session: Session) -> None:
    session.get_one(Job, job.id).plan_version = pipeline.PLAN_VERSION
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
