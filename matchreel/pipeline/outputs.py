"""A job's stages in its store: which of them run, under which keys, and what they gave."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from pydantic_core import to_json

from matchreel.errors import StageFailed
from matchreel.pipeline.job import Job
from matchreel.pipeline.packing import checked, pack, unpack, with_checksum
from matchreel.results import SignalReport
from matchreel.signals.prepare import PREPARE
from matchreel.signals.registry import SIGNALS, STAGES
from matchreel.signals.sound.breaks import BREAKS, leaves_out_breaks
from matchreel.signals.speech.transcript import TRANSCRIPT, has_given_words
from matchreel.signals.stage import AnyStage, Input, Recording, Request, SecondPass, Stage


class StartOver(StageFailed):
    """The runner is to plan the job again: an output was lost, or a second pass is due. The rest is kept."""


class Outputs:
    """What it learns of the store it remembers, so each step takes a new one."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.why_stopped = cache(self._why_stopped)
        self._fingerprint = cache(self._hash_inputs)

    @cached_property
    def request(self) -> Request:
        note = self._note("second-pass")
        return replace(self.job.request, second_pass=unpack(note, SecondPass) if note else None)

    @cached_property
    def recording(self) -> Recording:
        return self.read(PREPARE)

    @cached_property
    def stages(self) -> list[AnyStage]:
        """Those that the job runs after the first, each after its inputs."""
        request = self.request
        wanted: set[AnyStage] = {SIGNALS[name] for name in request.signals}
        if has_given_words(request) or any(SIGNALS[name].languages for name in request.signals):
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
        return [source for source in stage.inputs if source.when(self.request, self.recording)]

    def available_inputs(self, stage: AnyStage) -> list[AnyStage]:
        sources = (source.stage for source in self.inputs(stage))
        return [source for source in sources if not (self.why_skipped(source) or self.why_stopped(source))]

    def why_skipped(self, stage: AnyStage) -> str | None:
        """Why it does not apply to this input."""
        recording = self.recording
        if stage.reads == "chat":
            return None if recording.is_chat or self.request.chat else "no chat was given"
        if recording.is_chat:
            return "the input is a chat"
        if stage.reads and recording.media is None:
            return "the input is a transcript"
        if reason := stage.skip(self.request):
            return reason
        if stage.reads == "sound" and not recording.sound_blocks:
            return "the recording has no sound"
        if stage.reads == "picture" and not (recording.media and recording.media.video):
            return "the recording has no picture"
        return next(filter(None, map(self.why_skipped, self._required(stage))), None)

    def note_stopped(self, stage: AnyStage, report: SignalReport) -> None:
        self._put_note(f"stopped/{stage.name}", pack(report))

    def note_second_pass(self, second_pass: SecondPass) -> None:
        self._put_note("second-pass", pack(second_pass))

    def count_restart(self) -> int:
        restarts = int(self._note("restarts") or 0) + 1
        self._put_note("restarts", str(restarts).encode())
        return restarts

    def ran(self, stage: AnyStage) -> bool:
        return stage in self.stages and not self.why_stopped(stage)

    def chunks(self, stage: AnyStage) -> Sequence[int | None]:
        return range(math.ceil(self.recording.duration_s / self.job.chunk_s)) if stage.join_chunks else [None]

    def has(self, stage: AnyStage, chunk: int | None) -> bool:
        return self.job.store.has(self._key(stage, chunk))

    def write[T](self, stage: Stage[Any, T], chunk: int | None, output: T) -> None:
        self.job.store.put(self._key(stage, chunk), with_checksum(pack(output)))

    def read[T](self, stage: Stage[Any, T]) -> T:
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

    def _drop(self, stage: AnyStage, keys: list[str]) -> StartOver:
        for key in keys:
            self.job.store.delete(key)
        return StartOver(f"the stored output of the {stage.name} stage is damaged or gone")

    def _key(self, stage: AnyStage, part: int | str | None) -> str:
        """The same for any job whose settings would give the same output."""
        return f"{stage.name}/{self._fingerprint(stage)}/{'all' if part is None else part}"

    def _hash_inputs(self, stage: AnyStage) -> str:
        job = self.job
        sources = [] if stage is PREPARE else [PREPARE, *self.available_inputs(stage)]
        depends_on = [
            stage.version,
            stage.settings(self.request),
            stage.model_parts and job.models.digest(stage.model_parts),
            job.chunk_s if stage.join_chunks else None,
            {source.name: self._fingerprint(source) for source in sources},
        ]
        return hashlib.sha256(to_json(depends_on)).hexdigest()[:20]

    def _required(self, stage: AnyStage) -> list[AnyStage]:
        return [source.stage for source in self.inputs(stage) if not source.optional]

    def _why_stopped(self, stage: AnyStage) -> SignalReport | None:
        """What it, or a stage that it needs, found in this run: that it lacks weights, or does not apply."""
        if stage is not PREPARE and (note := self._note(f"stopped/{stage.name}")):
            return unpack(note, SignalReport)
        return next(filter(None, map(self.why_stopped, self._required(stage))), None)

    def _note(self, name: str) -> bytes | None:
        key = f"runs/{self.job.run_id}/{name}"
        return self.job.store.get(key) if self.job.store.has(key) else None

    def _put_note(self, name: str, content: bytes) -> None:
        # Kept with the run and not with the stages' outputs, so that the next run decides afresh.
        self.job.store.put(f"runs/{self.job.run_id}/{name}", content)
