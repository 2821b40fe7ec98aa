"""The runner for one machine: each step starts as soon as the stages that it needs are done."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import get_args

from matchreel.core.progress import OnProgress, OnTask
from matchreel.core.threads import cancellable_pool
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import StartOver
from matchreel.pipeline.processes import ChildDied, child_process
from matchreel.pipeline.steps import (
    FIRST_STEP,
    Step,
    count_restart,
    plan,
    run_step,
    stage_failure,
    stored_steps,
)
from matchreel.signals.registry import STAGES
from matchreel.signals.stage import Queue


def run_job[T](job: Job, last_step: Callable[[Job], T], on_progress: OnTask) -> T:
    while True:
        try:
            _run_stages(job, on_progress)
            return last_step(job)
        except StartOver as cause:
            count_restart(job, cause)


def _run_stages(job: Job, on_progress: OnTask) -> None:
    if not (job.request.is_transcript or stored_steps(job, [FIRST_STEP])):
        _warm_up_children(job)
    run_step(job, FIRST_STEP, partial(on_progress, FIRST_STEP.stage))
    on_progress(FIRST_STEP.stage, 1)
    order = list(STAGES)
    steps = sorted((step for phase in plan(job)[:-1] for step in phase), key=lambda it: order.index(it.stage))
    stored = stored_steps(job, steps)
    waiting = [step for step in steps if step not in stored]
    done = {step: float(step in stored) for step in steps}
    running: dict[Future[None], Step] = {}

    def report(step: Step, fraction: float) -> None:
        check_wanted()
        done[step] = fraction
        parts = [part for other, part in done.items() if other.stage == step.stage]
        on_progress(step.stage, sum(parts) / len(parts))

    def interrupt() -> None:
        for step in running.values():
            child_process(step.queue).interrupt(reporters[step])

    reporters = {step: partial(report, step) for step in steps}
    with cancellable_pool(len(get_args(Queue)) + 2, interrupt) as (threads, check_wanted):
        for step in {step.stage: step for step in steps}.values():
            report(step, done[step])
        while waiting or running:
            unfinished = {step.stage for step in (*waiting, *running.values())}
            for step in list(waiting):
                busy = [_lane(other.stage) for other in running.values()]
                if unfinished.isdisjoint(step.waits_for) and _lane(step.stage) not in busy:
                    running[threads.submit(_run, job, step, reporters[step])] = step
                    waiting.remove(step)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                step = running.pop(future)
                future.result()
                report(step, 1)


def _child_of(stage: str) -> Queue | None:
    """The queue whose child process runs it, or None for this process."""
    return STAGES[stage].queue if STAGES[stage].framework else None


def _lane(stage: str) -> str | None:
    """Each runs one step at a time. The picture has its own, or Whisper would wait for the scoreboard."""
    return _child_of(stage) or ("picture" if STAGES[stage].reads == "picture" else None)


def _run(job: Job, step: Step, on_progress: OnProgress) -> None:
    if (queue := _child_of(step.stage)) is None:
        run_step(job, step, on_progress)
        return
    try:
        # A copy of the job has no models cached on it, and so is small to send.
        child_process(queue).call(partial(run_step, replace(job), step), on_progress)
    except ChildDied as error:
        raise stage_failure(step, str(error)) from error


def _warm_up_children(job: Job) -> None:
    """Decoding leaves cores idle, and importing a framework takes seconds."""

    def warm_up(queue: Queue, stages: list[str]) -> None:
        with suppress(ChildDied):
            child_process(queue).call(partial(_import_frameworks, stages))

    for queue in get_args(Queue):
        if stages := [stage for stage in job.request.signals if _child_of(stage) == queue]:
            threading.Thread(target=warm_up, args=(queue, stages), daemon=True).start()


def _import_frameworks(stages: list[str], _: OnProgress) -> None:
    for framework in filter(None, (STAGES[stage].framework for stage in stages)):
        with suppress(Exception):  # It is reported when the step runs.
            framework()
