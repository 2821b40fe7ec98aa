"""The runner for one machine: each step starts as soon as the stages that it needs are done."""

import threading
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial

from matchreel.core.progress import OnProgress, OnTask
from matchreel.detectors.deciding import signals_wanted
from matchreel.pipeline.job import Job
from matchreel.pipeline.lanes import LANES, LaneDied
from matchreel.pipeline.stages import STAGES
from matchreel.pipeline.steps import FIRST_STEP, Step, is_done, plan, run_step, stage_failure
from matchreel.transcripts.reading import is_transcript

_THIS_PROCESS = "here"


class _Abandoned(Exception):
    pass


def run_signals(job: Job, on_progress: OnTask) -> None:
    """Runs every step but the last."""
    if not (is_transcript(job.source.name) or is_done(job, FIRST_STEP)):
        _warm_lanes(job)
    run_step(job, FIRST_STEP, partial(on_progress, FIRST_STEP.stage))
    on_progress(FIRST_STEP.stage, 1)
    steps = [step for phase in plan(job)[:-1] for step in phase]
    waiting = sorted((step for step in steps if not is_done(job, step)), key=_order)
    done = {step: float(step not in waiting) for step in steps}
    running: dict[Future[None], Step] = {}
    abandoned = threading.Event()

    def report(step: Step, fraction: float) -> None:
        if abandoned.is_set():
            raise _Abandoned
        done[step] = fraction
        parts = [part for other, part in done.items() if other.stage == step.stage]
        on_progress(step.stage, sum(parts) / len(parts))

    reporters = {step: partial(report, step) for step in steps}
    for step in {step.stage: step for step in sorted(steps, key=_order)}.values():
        report(step, done[step])
    with ThreadPoolExecutor(len(LANES) + 1) as threads:
        try:
            while waiting or running:
                unfinished = {step.stage for step in (*waiting, *running.values())}
                for step in list(waiting):
                    lane = _lane(step)
                    if unfinished.isdisjoint(step.waits_for) and lane not in map(_lane, running.values()):
                        running[threads.submit(_run, job, step, reporters[step])] = step
                        waiting.remove(step)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    step = running.pop(future)
                    future.result()
                    report(step, 1)
        finally:
            abandoned.set()
            for step in running.values():
                LANES[step.queue].interrupt(reporters[step])


def _warm_lanes(job: Job) -> None:
    """Decoding leaves cores idle, and importing a framework takes seconds."""

    def warm(queue: str, stages: list[str]) -> None:
        with suppress(LaneDied):
            LANES[queue].call("matchreel.pipeline.steps:warm_up", stages)

    wanted = signals_wanted(job.options, job.models)
    for queue in LANES:
        if stages := [stage for stage in wanted if _lane(Step(stage)) == queue]:
            threading.Thread(target=warm, args=(queue, stages), daemon=True).start()


def _run(job: Job, step: Step, on_progress: OnProgress) -> None:
    if (lane := _lane(step)) == _THIS_PROCESS:
        run_step(job, step, on_progress)
        return
    try:
        # A copy of the job has no models cached on it, and so is small to send.
        LANES[lane].call("matchreel.pipeline.steps:run_step", replace(job), step, on_progress=on_progress)
    except LaneDied as error:
        raise stage_failure(step, str(error)) from error


def _lane(step: Step) -> str:
    return step.queue if STAGES[step.stage].framework else _THIS_PROCESS


def _order(step: Step) -> int:
    return list(STAGES).index(step.stage)
