"""Follows one stream to its end: takes in its pieces, and gives out each change with its clip."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Protocol

from matchreel.core.files import scratch_in
from matchreel.core.text import clock
from matchreel.errors import InvalidInput, StageFailed, UnreadableMedia
from matchreel.evidence import Evidence
from matchreel.match.chat import Message
from matchreel.match.feed import FeedEvent
from matchreel.pipeline.job import Job
from matchreel.results import Analysis, Highlight
from matchreel.signals.stage import Recording
from matchreel.streaming.clips import Stretch, copy_clip, cut_clip
from matchreel.streaming.detector import LiveDetector
from matchreel.streaming.excerpt import KEPT_S
from matchreel.streaming.pace import Pace
from matchreel.streaming.pieces import Piece
from matchreel.streaming.tracking import Change

# Much more, and a busy machine would never get to an exact clip.
_NICENESS = 4

OnNotice = Callable[[str], None]


class Intake(Protocol):
    """Where the pieces come from: a replay, or a stream as it is received."""

    @property
    def recording(self) -> Recording: ...

    @property
    def is_live(self) -> bool:
        """Whether it goes on without waiting for us."""

    def pieces(self, from_s: float, *, seen: bool) -> Generator[Piece | None]:
        """None, now and then, while it waits."""

    def stretch(self, start_s: float, end_s: float, scratch: Path) -> Stretch: ...


class Follower:
    def __init__(
        self,
        job: Job,
        intake: Intake,
        clips: Path | None = None,
        on_notice: OnNotice = lambda notice: None,
        *,
        earlier: Evidence | None = None,
        told: Iterable[Change] = (),
    ) -> None:
        """`clips` is the folder for them. `earlier` and `told` take a stream up again."""
        self._intake, self._on_notice = intake, on_notice
        self._folder = clips if intake.recording.media else None
        self.detector = LiveDetector(job, intake.recording, earlier, told)
        self.heard_until_s = earlier.duration_s if earlier else 0.0
        self._pace = Pace(self.detector.signals)
        self._posted = deque[Callable[[], None]]()
        self._copies: dict[str, Change] = {}
        self._cutting = deque[Future[Change]]()

    def add_events(self, events: Iterable[FeedEvent]) -> None:
        """From any thread."""
        self._posted.append(partial(self.detector.add_events, list(events)))

    def add_chat(self, messages: Iterable[Message]) -> None:
        """From any thread."""
        if messages := list(messages):
            self._posted.append(partial(self.detector.signals.add_chat, messages))

    def analysis(self) -> Analysis:
        return self.detector.analysis()

    def changes(self, is_stopped: Callable[[], bool] = lambda: False) -> Generator[Change | None]:
        """None comes after each step, when all that is kept of the stream agrees with what was given."""
        signals, resumed_s = self.detector.signals, self.heard_until_s
        pieces = self._intake.pieces(max(resumed_s - KEPT_S, 0), seen=signals.sees)
        cutter = ThreadPoolExecutor(1, initializer=_give_way if self._intake.is_live else None)
        try:
            with closing(pieces):
                for piece in pieces:
                    if piece and piece.until_s <= resumed_s:
                        signals.remember(piece)
                    elif piece:
                        yield from self._step(piece, cutter)
                    yield from self._finished_cuts(wait=False)
                    yield None
                    if is_stopped():
                        break
            if not self.heard_until_s:
                raise UnreadableMedia("none of the stream's sound or picture can be decoded")
            yield from self._step(Piece(self.heard_until_s), cutter, is_last=True)
            yield from self._finished_cuts(wait=True)
        finally:
            cutter.shutdown(cancel_futures=True)

    def _step(self, piece: Piece, cutter: ThreadPoolExecutor, *, is_last: bool = False) -> Generator[Change]:
        while self._posted:
            self._posted.popleft()()
        began, step_s = time.monotonic(), piece.until_s - self.heard_until_s
        known = set(stopped := self.detector.signals.stopped)
        changes = self.detector.advance(piece, is_last=is_last)
        for name, report in stopped.items():
            if report.status == "missing" and name not in known:
                self._on_notice(f"The stream is analysed without {name}: {report.reason}")
        self.heard_until_s = piece.until_s
        if self._intake.is_live and (notice := self._pace.note(time.monotonic() - began, step_s)):
            self._on_notice(f"At {clock(piece.until_s)}, {notice}")
        for change in changes:
            copied = self._copies.pop(change.highlight.id, None)
            if change.type == "highlight.retracted" or not self._folder:
                yield change
            elif change.type == "highlight.final":
                self._cutting.append(cutter.submit(self._with_clip, change, cut_clip, change.highlight.id))
                # A replay waits, so that its lines come in the same order each time.
                yield from self._finished_cuts(wait=not self._intake.is_live)
            else:
                self._copies[change.highlight.id] = change = self._with_copy(change, copied)
                yield change

    def _with_copy(self, change: Change, before: Change | None) -> Change:
        new, old = change.highlight, before and before.clip and before.highlight
        if before and old and (old.start_s, old.end_s) == (new.start_s, new.end_s):
            return change.model_copy(update={"clip": before.clip})
        return self._with_clip(change, copy_clip, f"{new.id}-at-{int(change.heard_until_s)}")

    def _with_clip(
        self, change: Change, make: Callable[[Stretch, Highlight, Path], Path], stem: str
    ) -> Change:
        assert self._folder
        highlight = change.highlight
        try:
            with scratch_in(self._folder) as scratch:
                stretch = self._intake.stretch(highlight.start_s, highlight.end_s, scratch)
                return change.model_copy(update={"clip": str(make(stretch, highlight, self._folder / stem))})
        except (InvalidInput, StageFailed) as error:
            # One damaged stretch must not end the stream.
            self._on_notice(f"No clip could be made at {clock(highlight.peak_s)}: {error}")
            return change

    def _finished_cuts(self, *, wait: bool) -> Generator[Change]:
        while self._cutting and (wait or self._cutting[0].done()):
            yield self._cutting.popleft().result().model_copy(update={"heard_until_s": self.heard_until_s})


def _give_way() -> None:
    """An exact clip can wait, and the next goal cannot. On Linux, a thread has its own priority."""
    if sys.platform == "linux":
        os.nice(_NICENESS)
