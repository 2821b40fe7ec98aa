"""A job as steps: one stage on one chunk, or on all of it. This is all that a runner needs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import MatchreelError, StageFailed, WeightsUnavailable
from matchreel.evidence import Evidence
from matchreel.pipeline.context import StageContext
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import Outputs, StartOver
from matchreel.pipeline.result import analysis_of_run, evidence_of_run
from matchreel.pipeline.second_pass import plan_second_pass
from matchreel.results import Analysis, SignalReport
from matchreel.signals.prepare import PREPARE
from matchreel.signals.registry import STAGES
from matchreel.signals.speech.language import LANGUAGE
from matchreel.signals.speech.whisper import TRANSLATION, WHISPER
from matchreel.signals.stage import NotApplicable, Queue

_GRAPH = [(it.name, it.version, it.queue, [one.stage.name for one in it.inputs]) for it in STAGES.values()]
PLAN_VERSION = hashlib.sha256(ascii(_GRAPH).encode()).hexdigest()[:12]
"""A plan that was made under another version names steps and outputs that may no longer exist."""


@dataclass(frozen=True)
class Step:
    stage: str
    chunk: int | None = None
    queue: Queue = field(default="cpu", compare=False)
    cost: float = field(default=1, compare=False)
    waits_for: frozenset[str] = field(default=frozenset(), compare=False)


FIRST_STEP = Step(PREPARE.name, cost=PREPARE.cost)
LAST_STEP = Step("fuse")
"""A runner does it with `finish`."""


def plan(job: Job) -> list[list[Step]]:
    """The phases that follow FIRST_STEP, once it is done. The steps of a phase can run side by side."""
    outputs = Outputs(job)
    phase_of: dict[str, int] = {}
    phases: dict[int, list[Step]] = {}
    for stage in outputs.stages:
        waits_for = frozenset(source.stage.name for source in outputs.inputs(stage)) & phase_of.keys()
        phase_of[stage.name] = 1 + max((phase_of[name] for name in waits_for), default=0)
        chunks = outputs.chunks(stage)
        phases.setdefault(phase_of[stage.name], []).extend(
            Step(stage.name, chunk, stage.queue, stage.cost / len(chunks), frozenset(waits_for))
            for chunk in chunks
        )
    return [*(phases[number] for number in sorted(phases)), [LAST_STEP]]


def stored_steps(job: Job, steps: list[Step]) -> set[Step]:
    """Those whose output is there already, from this run or another on the same input."""
    outputs = Outputs(job)
    return {step for step in steps if step != LAST_STEP and outputs.has(STAGES[step.stage], step.chunk)}


def run_step(job: Job, step: Step, on_progress: OnProgress = ignore_progress) -> None:
    """Safe to run twice. An exception from `on_progress` stops the work and passes through unchanged."""
    outputs, stage = Outputs(job), STAGES[step.stage]
    with naming_failures(step, on_progress) as progress:
        if outputs.why_stopped(stage) or outputs.has(stage, step.chunk):
            return
        try:
            outputs.write(stage, step.chunk, stage.run(StageContext(outputs, stage, step.chunk, progress)))
        except WeightsUnavailable as error:
            if job.needs_transcript and stage in (LANGUAGE, WHISPER, TRANSLATION):
                raise
            outputs.note_stopped(stage, SignalReport(status="missing", reason=str(error)))
        except NotApplicable as error:
            outputs.note_stopped(stage, SignalReport(status="skipped", reason=str(error)))


def gather(job: Job) -> Evidence:
    with naming_failures(LAST_STEP):
        return _final_evidence(Outputs(job))


def finish(job: Job) -> tuple[Analysis, Evidence]:
    with naming_failures(LAST_STEP):
        evidence = _final_evidence(outputs := Outputs(job))
        return analysis_of_run(outputs, evidence), evidence


def _final_evidence(outputs: Outputs) -> Evidence:
    evidence = evidence_of_run(outputs)
    if not outputs.request.second_pass and (second_pass := plan_second_pass(outputs, evidence)):
        outputs.note_second_pass(second_pass)
        raise StartOver("the highlights are still to be heard again")
    return evidence


def count_restart(job: Job, cause: StartOver) -> None:
    """A runner calls it before it starts over, lest a store lose outputs as fast as they are made."""
    if Outputs(job).count_restart() > 2 * len(STAGES):
        raise StageFailed(f"{cause}, again and again: check the disk or store that holds it") from cause


def stage_failure(step: Step, cause: str) -> StageFailed:
    failure = StageFailed(f"the {step.stage} stage failed: {cause}")
    failure.stage = step.stage
    return failure


@contextmanager
def naming_failures(step: Step, on_progress: OnProgress = ignore_progress) -> Iterator[OnProgress]:
    interruptions: list[Exception] = []

    def progress(fraction: float) -> None:
        try:
            on_progress(fraction)
        except Exception as error:
            interruptions.append(error)
            raise

    try:
        yield progress
    except Exception as error:
        if error in interruptions:
            raise
        if isinstance(error, MatchreelError):
            error.stage = step.stage
            raise
        if isinstance(error, ModuleNotFoundError):
            remedy = f"{error.name} is not installed: install matchreel with its [detect] extra"
            raise stage_failure(step, remedy) from error
        raise stage_failure(step, f"{type(error).__name__}: {error}") from error
