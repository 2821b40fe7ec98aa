"""A job as steps: one stage on one chunk, or on all of it. This is all that a runner needs."""

from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import MatchreelError, StageFailed, WeightsUnavailable
from matchreel.pipeline.choice import (
    SIGNALS,
    breaks_can_sway_language,
    note_missing,
    reasons_to_skip,
    why_missing,
)
from matchreel.pipeline.context import Context
from matchreel.pipeline.fuse import load_evidence
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import pack
from matchreel.pipeline.stages import STAGES, Queue, output_key
from matchreel.results import Analysis

__all__ = ["FIRST_STEP", "LAST_STEP", "Step", "is_done", "load_analysis", "load_evidence", "plan", "run_step"]


@dataclass(frozen=True)
class Step:
    stage: str
    chunk: int | None = None
    share: float = field(default=1, compare=False, repr=False)
    """The part of its stage's work that it does."""
    waits_for: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The stages that it needs, and any that it reads if they could run."""

    @property
    def queue(self) -> Queue:
        return STAGES[self.stage].queue

    @property
    def needs(self) -> tuple[str, ...]:
        return STAGES[self.stage].needs

    @property
    def cost(self) -> float:
        return STAGES[self.stage].cost * self.share


FIRST_STEP = Step("prepare")
LAST_STEP = Step("fuse")


def plan(job: Job) -> list[list[Step]]:
    """The phases that follow FIRST_STEP, once it is done. The steps of a phase can run side by side."""
    context = Context(job)
    skipped = reasons_to_skip(context)
    stages = {signal for signal in SIGNALS if signal not in skipped}
    waits_for = {stage.name: stage.needs for stage in STAGES.values()}
    if breaks_can_sway_language(context):
        waits_for["language"] += ("yamnet",)
    if "whisper" in skipped:
        del waits_for["whisper"]
    for name in reversed(waits_for):
        if name in stages:
            stages.update(waits_for.keys() & waits_for[name])

    phase_of: dict[str, int] = {}
    phases: dict[int, list[Step]] = {}
    for stage in (STAGES[name] for name in STAGES if name in stages - {FIRST_STEP.stage}):
        phase_of[stage.name] = 1 + max(phase_of.get(other, 0) for other in waits_for[stage.name])
        chunks = context.chunks if stage.per_chunk else [None]
        steps = [Step(stage.name, chunk, 1 / len(chunks), waits_for[stage.name]) for chunk in chunks]
        phases.setdefault(phase_of[stage.name], []).extend(steps)
    return [*(phases[number] for number in sorted(phases)), [LAST_STEP]]


def is_done(job: Job, step: Step) -> bool:
    return job.store.has(output_key(job, step.stage, step.chunk))


def run_step(job: Job, step: Step, on_progress: OnProgress = ignore_progress) -> None:
    """Safe to run twice. An exception from `on_progress` stops the work and passes through unchanged."""
    if is_done(job, step):
        return
    interruptions: list[Exception] = []

    def progress(fraction: float) -> None:
        try:
            on_progress(fraction)
        except Exception as error:
            interruptions.append(error)
            raise

    try:
        for stage in (*step.needs, step.stage):
            if stage != FIRST_STEP.stage and (reason := why_missing(job, stage)):
                raise WeightsUnavailable(reason)
        output = import_module(STAGES[step.stage].module).run(Context(job, step.chunk, progress))
        job.store.put(output_key(job, step.stage, step.chunk), pack(output))
    except Exception as error:
        if error in interruptions:
            raise
        if isinstance(error, WeightsUnavailable) and step != LAST_STEP:
            note_missing(job, step.stage, str(error))
        elif isinstance(error, MatchreelError):
            error.stage = step.stage
            raise
        elif isinstance(error, ModuleNotFoundError):
            remedy = f"{error.name} is not installed: install matchreel with its [detect] extra"
            raise stage_failure(step, remedy) from error
        else:
            raise stage_failure(step, f"{type(error).__name__}: {error}") from error


def warm_up(stages: list[str], on_progress: OnProgress = ignore_progress) -> None:
    """Imports their frameworks. Whatever goes wrong here is reported when the step runs."""
    for stage in stages:
        with suppress(Exception):
            getattr(import_module(STAGES[stage].module), "warm_up", ignore_progress)()


def stage_failure(step: Step, cause: str) -> StageFailed:
    failure = StageFailed(f"the {step.stage} stage failed: {cause}")
    failure.stage = step.stage
    return failure


def load_analysis(job: Job) -> Analysis:
    return Context(job).output(LAST_STEP.stage, Analysis)
