"""The pipeline, listed once. Both runners work from this list."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import to_json

from matchreel.models.catalog import zero_shot_repository
from matchreel.pipeline.job import Job
from matchreel.transcripts.reading import is_transcript

Queue = Literal["cpu", "gpu"]


@dataclass(frozen=True)
class Stage:
    name: str
    module: str
    """Defines run(context). It is imported only in the process that runs it."""
    queue: Queue
    needs: tuple[str, ...]
    cost: float
    """Its rough share of a job's time, for progress."""
    per_chunk: bool = False
    framework: bool = True
    """Whether it loads an ML framework, and so has to stay in its queue's own process."""
    settings: Callable[[Job], Any] = lambda job: None
    """All that its output depends on, besides the input and the stages that it needs."""
    version: int = 1
    """Raise it when the output changes, so that stored outputs are made again."""


_SOUND = ("prepare",)
_ASKED = {"opening", "highlights", "ordinary", "events"}
_WORDS = ("prepare", "whisper")

# fmt: off
STAGES = {stage.name: stage for stage in (
    Stage("prepare", "matchreel.pipeline.prepare", "cpu", (), 6, framework=False, version=2,
          settings=lambda job: (job.options.audio_track, is_transcript(job.source.name))),
    Stage("frames", "matchreel.pipeline.frames", "cpu", ("prepare",), 5, framework=False),
    Stage("loudness", "matchreel.signals.sound.loudness", "cpu", _SOUND, 1, framework=False),
    Stage("yamnet", "matchreel.signals.sound.yamnet", "cpu", _SOUND, 5, per_chunk=True,
          settings=lambda job: job.models.digest("audio_gb")),
    Stage("speech", "matchreel.signals.speech.voice", "gpu", _SOUND, 3),
    Stage("language", "matchreel.signals.speech.language", "gpu", ("speech",), 2,
          settings=lambda job: (job.options.language, job.options.whisper, job.options.speed)),
    Stage("whisper", "matchreel.signals.speech.whisper", "gpu", ("speech", "language"), 50, per_chunk=True),
    Stage("audio_cnn", "matchreel.models.audio_cnn", "gpu", _SOUND, 2, per_chunk=True,
          settings=lambda job: (job.models.digest("audio_cnn"), job.recipe.window_hop_s)),
    Stage("video_cnn", "matchreel.models.video_cnn", "gpu", ("frames",), 3, per_chunk=True,
          settings=lambda job: (job.models.digest("video_cnn"), job.recipe.window_hop_s), version=2),
    Stage("zero_shot", "matchreel.signals.text.zero_shot", "gpu", _WORDS, 20, per_chunk=True,
          settings=lambda job: (job.descriptions.model_dump(include=_ASKED), job.recipe.block_s,
                                zero_shot_repository(job.options))),
    Stage("keywords", "matchreel.signals.text.keywords", "cpu", _WORDS, 0.2, framework=False,
          settings=lambda job: job.sport.keywords),
    Stage("commentary", "matchreel.signals.text.commentary", "gpu", _WORDS, 1,
          settings=lambda job: job.models.digest("commentary"), version=3),
    Stage("fuse", "matchreel.pipeline.fuse", "cpu", (), 1, framework=False),
)}
# fmt: on


def output_key(job: Job, name: str, part: int | str | None = None) -> str:
    """Where a stage's output lies: the same place for any job whose settings would give the same output."""
    folder = f"runs/{job.run_id}/{name}" if name == "fuse" else f"{name}/{_fingerprint(job, name)}"
    return f"{folder}/{'all' if part is None else part}"


def _fingerprint(job: Job, name: str) -> str:
    stage = STAGES[name]
    inputs = [
        job.captions_digest if need == "whisper" and job.captions is not None else _fingerprint(job, need)
        for need in stage.needs
    ]
    chunk_s = job.chunk_s if stage.per_chunk else None
    return hashlib.sha256(to_json([stage.version, stage.settings(job), chunk_s, inputs])).hexdigest()[:20]
