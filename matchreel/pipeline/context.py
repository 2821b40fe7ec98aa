"""Gives a running stage what it declared, and nothing else. So its cache key cannot miss an input."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any, Self

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.models.files import Models
from matchreel.pipeline.outputs import Outputs
from matchreel.signals.prepare import PREPARE
from matchreel.signals.stage import AnyStage, Context, Recording, Stage


class StageContext[SettingsT](Context[SettingsT]):
    def __init__(
        self,
        outputs: Outputs,
        stage: Stage[SettingsT, Any],
        chunk: int | None = None,
        progress: OnProgress = ignore_progress,
    ) -> None:
        job = outputs.job
        self.settings, self.sources, self.progress = stage.settings(outputs.request), job.sources, progress
        self.chunk, self.chunk_s = chunk, job.chunk_s
        self._outputs, self._stage = outputs, stage
        # Stages read forwards in short steps, so the block last fetched is usually wanted again.
        self._read_block = lru_cache(maxsize=1)(outputs.read_block)

    @property
    def recording(self) -> Recording:
        return self._outputs.recording

    @property
    def models(self) -> Models:
        if not self._stage.model_parts:
            raise LookupError(f"{self._stage.name} declares no model parts")
        return self._outputs.job.models

    def has(self, stage: AnyStage) -> bool:
        return stage in self._outputs.available_inputs(self._stage)

    def output[T](self, stage: Stage[Any, T]) -> T:
        self._require(stage)
        return self._outputs.read(stage)

    def block(self, stage: AnyStage, number: int) -> bytes:
        self._require(stage)
        return self._read_block(stage, number)

    def put_block(self, number: int, content: bytes) -> None:
        self._outputs.write_block(self._stage, number, content)

    def sound_block(self, number: int) -> bytes:
        return self._read_block(PREPARE, number)

    def prefetched[T](self, read: Callable[[Self], T], device: str) -> T:
        outputs, prefetcher = self._outputs, _prefetcher()
        ready = prefetcher.take((read, outputs.job.run_id, self.chunk))
        content = ready.result() if ready else read(self)
        # On a CPU, reading ahead would only take a core from the work.
        if device == "cuda" and self.chunk is not None and self.chunk + 1 in outputs.chunks(self._stage):
            following = type(self)(outputs, self._stage, self.chunk + 1)
            prefetcher.start((read, outputs.job.run_id, following.chunk), lambda: read(following))
        return content

    def _require(self, stage: AnyStage) -> None:
        if not self.has(stage):
            raise LookupError(f"{stage.name} is not among the inputs of {self._stage.name}")


class _Prefetcher:
    """Holds one chunk at most, since the next step in this process may be another job's."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._started: dict[object, Future[Any]] = {}

    def start(self, key: object, read: Callable[[], Any]) -> None:
        self._started = {key: self._thread.submit(read)}

    def take(self, key: object) -> Future[Any] | None:
        started, self._started = self._started, {}
        return started.get(key)


@cache
def _prefetcher() -> _Prefetcher:
    return _Prefetcher()
