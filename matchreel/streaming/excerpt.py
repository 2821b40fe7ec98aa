"""Runs a stage on the recent past, which it takes for a short recording."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE, levels_db, standard_gain
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH
from matchreel.models.files import Models
from matchreel.pipeline.processes import ChildDied, child_process
from matchreel.pipeline.steps import Step, naming_failures, stage_failure
from matchreel.signals.registry import STAGES
from matchreel.signals.stage import BLOCK_S, AnyStage, Context, NotApplicable, RecordedFile, Recording, Stage
from matchreel.streaming.pieces import Piece

KEPT_S = 330
"""Of sound, picture and words. No signal is given more."""
_LEVELS_KEPT_S = 1800


class RecentMedia:
    """The last few minutes of sound and picture, in the forms that the stages read."""

    def __init__(self) -> None:
        self._end_s = 0
        self._sound = np.zeros((KEPT_S, SAMPLE_RATE), np.float16)
        self._frames = np.zeros((KEPT_S, FRAME_HEIGHT, FRAME_WIDTH), np.uint8)
        self._levels: Floats = np.zeros(0)

    def add(self, piece: Piece) -> None:
        before_s, self._end_s = self._end_s, math.ceil(piece.until_s)
        new = np.arange(before_s, self._end_s)[-KEPT_S:]
        self._sound[new % KEPT_S] = 0
        self._frames[new % KEPT_S] = self._frames[(before_s - 1) % KEPT_S]
        if piece.sound is not None:
            end = round(piece.until_s * SAMPLE_RATE)
            sound = piece.sound[-min(end, (KEPT_S - 1) * SAMPLE_RATE) :]
            self._sound.put(np.arange(end - len(sound), end), sound.clip(-16, 16), mode="wrap")
            levels = levels_db(self._sound[new % KEPT_S].ravel().astype(np.float32))
            self._levels = np.r_[self._levels, levels][-_LEVELS_KEPT_S:]
        for still in piece.stills:
            import cv2

            small = cv2.resize(still.image, (FRAME_WIDTH, FRAME_HEIGHT), interpolation=cv2.INTER_AREA)
            self._frames[new[new >= int(still.time_s)] % KEPT_S] = small

    @property
    def gain(self) -> float:
        return standard_gain(self._levels)

    def since(self, from_s: int, reads: str | None) -> bytes:
        kept = self._frames if reads == "picture" else self._sound
        return kept[np.arange(from_s, self._end_s) % KEPT_S].tobytes() if reads else b""


class Excerpt(Context[Any]):
    """Its clock, and that of `inputs`, starts at zero. It is sent whole to the stage's process."""

    sources, chunk, chunk_s = (), None, 0

    def __init__(
        self,
        settings: Any,
        duration_s: float,
        inputs: dict[str, Any],
        *,
        media: bytes = b"",
        gain: float = 1,
        model: Path | None = None,
    ) -> None:
        self.settings, self.progress = settings, ignore_progress
        self._inputs, self._media, self._model = inputs, media, model
        self._recording = Recording(
            files=[RecordedFile(duration_s=duration_s, gain=gain)],
            sound_blocks=math.ceil(duration_s / BLOCK_S),
        )

    @property
    def recording(self) -> Recording:
        return self._recording

    @property
    def models(self) -> Models:
        return _models(self._model, self._model and self._model.stat().st_mtime_ns)

    def has(self, stage: AnyStage) -> bool:
        return stage.name in self._inputs

    def output[T](self, stage: Stage[Any, T]) -> T:
        return self._inputs[stage.name]

    def block(self, stage: AnyStage, number: int) -> bytes:
        return self.sound_block(number)

    def put_block(self, number: int, content: bytes) -> None:
        raise LookupError("a stage that stores blocks cannot run on an excerpt")

    def sound_block(self, number: int) -> bytes:
        size = len(self._media) // math.ceil(self.duration_s) * BLOCK_S
        return self._media[number * size : (number + 1) * size]

    def prefetched[T](self, read: Callable[[Self], T], device: str) -> T:
        return read(self)


@lru_cache(maxsize=4)
def _models(path: Path | None, _written_at: int | None) -> Models:
    return Models(path)


def run_on[T](stage: Stage[Any, T], excerpt: Excerpt) -> T:
    """In its queue's process if it needs a framework, as in any job."""
    work = partial(_run, stage.name, excerpt)
    try:
        answer = child_process(stage.queue).call(work) if stage.framework else work(ignore_progress)
    except ChildDied as error:
        raise stage_failure(Step(stage.name), str(error)) from error
    if isinstance(answer, NotApplicable):
        raise answer
    return answer


def _run(name: str, excerpt: Excerpt, _: OnProgress) -> Any:
    with naming_failures(Step(name)):
        try:
            return STAGES[name].run(excerpt)
        except NotApplicable as reason:
            return reason
