"""A job's stages in its store: which of them run, under which keys, and what they gave."""

import hashlib
import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from pydantic_core import to_json

from matchreel.errors import StageFailed
from matchreel.pipeline.job import Job
from matchreel.pipeline.packing import checked, pack, unpack, with_checksum
from matchreel.signals.prepare import PREPARE
from matchreel.signals.registry import SIGNALS, STAGES
from matchreel.signals.sound.breaks import BREAKS, leaves_out_breaks
from matchreel.signals.speech.transcript import TRANSCRIPT, has_given_words
from matchreel.signals.stage import AnyStage, Input, Recording, Stage

T = TypeVar("T")


class OutputLost(StageFailed):
    """A stored output was damaged or gone. It has been dropped, so starting over will make it again."""


class Outputs:
    """What it learns of the store it remembers, so each step takes a new one."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.why_missing = cache(self._why_missing)
        self._fingerprint = cache(self._hash_inputs)

    @cached_property
    def recording(self) -> Recording:
        return self.read(PREPARE)

    @cached_property
    def stages(self) -> list[AnyStage]:
        """Those that the job runs after the first, each after its inputs."""
        request = self.job.request
        wanted: set[AnyStage] = {SIGNALS[name] for name in request.signals}
        if has_given_words(request):
            wanted.add(TRANSCRIPT)
        if leaves_out_breaks(request, self.recording):
            wanted.add(BREAKS)
        running = []
        for stage in reversed(STAGES.values()):
            if stage in wanted and not self.why_skipped(stage):
                running.append(stage)
                wanted.update(source.stage for source in self.inputs(stage))
        return running[::-1]

    def inputs(self, stage: AnyStage) -> list[Input]:
        return [source for source in stage.inputs if source.when(self.job.request, self.recording)]

    def available_inputs(self, stage: AnyStage) -> list[AnyStage]:
        sources = (source.stage for source in self.inputs(stage))
        return [source for source in sources if not (self.why_skipped(source) or self.why_missing(source))]

    def why_skipped(self, stage: AnyStage) -> str | None:
        """Why it does not apply to this input."""
        recording = self.recording
        if stage.reads and recording.media is None:
            return "the input is a transcript"
        if reason := stage.skip(self.job.request):
            return reason
        if stage.reads == "sound" and not recording.sound_blocks:
            return "the recording has no sound"
        if stage.reads == "picture" and not (recording.media and recording.media.video):
            return "the recording has no picture"
        return next(filter(None, map(self.why_skipped, self._required(stage))), None)

    def note_missing(self, stage: AnyStage, reason: str) -> None:
        # Kept with the run and not with the stage's outputs, so that the next run tries again.
        self.job.store.put(self._note_key(stage), reason.encode())

    def chunks(self, stage: AnyStage) -> Sequence[int | None]:
        return range(math.ceil(self.recording.duration_s / self.job.chunk_s)) if stage.join_chunks else [None]

    def has(self, stage: AnyStage, chunk: int | None) -> bool:
        return self.job.store.has(self._key(stage, chunk))

    def write(self, stage: Stage[Any, T], chunk: int | None, output: T) -> None:
        self.job.store.put(self._key(stage, chunk), with_checksum(pack(output)))

    def read(self, stage: Stage[Any, T]) -> T:
        """Over the whole recording."""
        keys = [self._key(stage, chunk) for chunk in self.chunks(stage)]
        contents = {key: content for key in keys if (content := self._get(key)) is not None}
        if lost := [key for key in keys if key not in contents]:
            raise self._drop(stage, lost)
        chunks = [unpack(content, stage.output) for content in contents.values()]
        return stage.join_chunks(chunks) if stage.join_chunks else chunks[0]

    def write_block(self, stage: AnyStage, number: int, content: bytes) -> None:
        self.job.store.put(self._key(stage, f"block-{number}"), with_checksum(content))

    def read_block(self, stage: AnyStage, number: int) -> bytes:
        if (content := self._get(self._key(stage, f"block-{number}"))) is None:
            raise self._drop(stage, [self._key(stage, None)])
        return content

    def _get(self, key: str) -> bytes | None:
        try:
            return checked(self.job.store.get(key))
        except Exception:
            # Each store has its own error for a key that it lacks.
            if self.job.store.has(key):
                raise
            return None

    def _drop(self, stage: AnyStage, keys: list[str]) -> OutputLost:
        for key in keys:
            self.job.store.delete(key)
        return OutputLost(f"the stored output of the {stage.name} stage is damaged or gone")

    def _key(self, stage: AnyStage, part: int | str | None) -> str:
        """The same for any job whose settings would give the same output."""
        return f"{stage.name}/{self._fingerprint(stage)}/{'all' if part is None else part}"

    def _hash_inputs(self, stage: AnyStage) -> str:
        job = self.job
        sources = [] if stage is PREPARE else [PREPARE, *self.available_inputs(stage)]
        depends_on = [
            stage.version,
            stage.settings(job.request),
            stage.model_parts and job.models.digest(stage.model_parts),
            job.chunk_s if stage.join_chunks else None,
            {source.name: self._fingerprint(source) for source in sources},
        ]
        return hashlib.sha256(to_json(depends_on)).hexdigest()[:20]

    def _required(self, stage: AnyStage) -> list[AnyStage]:
        return [source.stage for source in self.inputs(stage) if not source.optional]

    def _why_missing(self, stage: AnyStage) -> str | None:
        """Why its weights, or those of a stage that it needs, could not be had in this run."""
        if stage.framework and self.job.store.has(key := self._note_key(stage)):
            return self.job.store.get(key).decode()
        return next(filter(None, map(self.why_missing, self._required(stage))), None)

    def _note_key(self, stage: AnyStage) -> str:
        return f"runs/{self.job.run_id}/missing/{stage.name}"
