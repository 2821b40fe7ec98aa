"""Keeps a stream's evidence up to date. Each signal reads again as far back as it looks ahead."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from matchreel.errors import WeightsUnavailable
from matchreel.evidence import Evidence, Proposals
from matchreel.match.chat import Message
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import Outputs
from matchreel.results import SignalReport
from matchreel.signals import chat
from matchreel.signals.picture.scoreboard import SCOREBOARD
from matchreel.signals.picture.video_cnn import FRAMES
from matchreel.signals.registry import SIGNALS
from matchreel.signals.sound.breaks import BREAKS
from matchreel.signals.sound.loudness import LOUDNESS
from matchreel.signals.sound.yamnet import YAMNET
from matchreel.signals.speech.language import LANGUAGE
from matchreel.signals.speech.transcript import FIRST_TRANSCRIPT, TRANSCRIPT, Words
from matchreel.signals.speech.whisper import TRANSLATION, WHISPER
from matchreel.signals.stage import AnyStage, Input, NotApplicable, Recording, Signal
from matchreel.streaming import splicing
from matchreel.streaming.early_calls import is_stirring
from matchreel.streaming.excerpt import KEPT_S, Excerpt, RecentMedia, run_on
from matchreel.streaming.pieces import STEP_S, Piece
from matchreel.streaming.words import Captions, Listener

_BREAKS_REACH_S = 1800
# From this reading of the loudness, Whisper listens at every step for so long.
_SOUND_IS_UP, _SOUND_IS_UP_FOR_S = 0.4, 6
# In between, a commentary model goes half as far back: older words change little of what is newest.
_READ_IN_FULL_EVERY_S = 30


class TrailingSignals:
    def __init__(self, job: Job, recording: Recording, earlier: Evidence | None = None) -> None:
        """Of `recording`, only what it holds counts, and not how long it is."""
        plan = self._plan = Outputs(job)
        plan.request, plan.recording = job.request, recording
        self._captions = Captions(
            job.captions[0] if job.captions else recording.cues or [], job.options.language
        )
        self._evidence = replace(earlier, feed=()) if earlier else Evidence(0, {}, [])
        self._media, self._words = RecentMedia(), Words([], "en")
        self._chat = np.zeros((len(chat.KINDS), 0))
        self._read_until_s = {name: len(it) for name, it in self._evidence.curves.items()}
        self._read_in_full_s = dict(self._read_until_s)
        self._takes_chat = chat.CHAT.name in job.request.signals
        self.stopped: dict[str, SignalReport] = {}
        self.dropped: list[str] = []
        """Signals, or Whisper, that are not to run for now."""
        self.spent_s = defaultdict[str, float](float)
        self.listener = self._listener() if WHISPER in plan.stages else None
        self._watcher = None
        if SCOREBOARD in plan.stages:
            from matchreel.streaming.scoreboard import BugWatcher

            self._watcher = BugWatcher(SCOREBOARD.settings(job.request))

    @property
    def sees(self) -> bool:
        return any(stage.reads == "picture" for stage in self._plan.stages)

    @property
    def evidence(self) -> Evidence:
        """Of the whole stream. A signal may end a few seconds short of it."""
        evidence, idle = self._evidence, {*self.dropped, *self.stopped}
        return replace(
            evidence,
            series={name: it for name, it in evidence.series.items() if name not in idle},
            events={name: it for name, it in evidence.events.items() if name not in idle},
            players=self._plan.request.players,
        )

    def reports(self) -> dict[str, SignalReport]:
        def report(stage: AnyStage) -> SignalReport:
            if stage in self._plan.stages or stage.name in self._read_until_s:
                found_nothing = stage is SCOREBOARD and not self._evidence.scoreboard
                ran = SignalReport(status="ran", reason="no score bug was found" if found_nothing else None)
                is_deaf = isinstance(stage, Signal) and stage.languages and WHISPER.name in self.stopped
                return self.stopped.get(WHISPER.name if is_deaf else stage.name, ran)
            is_wanted = stage is WHISPER or stage.name in self._plan.request.signals
            reason = is_wanted and self._plan.why_skipped(stage)
            return SignalReport(
                status="skipped", reason=reason or "not used with this sport and these settings"
            )

        return {stage.name: report(stage) for stage in (WHISPER, *SIGNALS.values())}

    def add_chat(self, messages: Iterable[Message]) -> None:
        """They may lie in the future, which is not looked at."""
        counts = chat.count_messages(messages)
        self._chat = np.pad(self._chat, ((0, 0), (0, max(counts.shape[1] - self._chat.shape[1], 0))))
        self._chat[:, : counts.shape[1]] += counts

    def remember(self, piece: Piece) -> None:
        """Sound and picture that the earlier evidence was made from."""
        self._media.add(piece)

    def advance(self, piece: Piece, *, is_last: bool = False) -> bool:
        """Whether anything was read, or only time has passed."""
        self._evidence = replace(self._evidence, duration_s=piece.until_s)
        if self._plan.recording.media:
            self._media.add(piece)
        has_news = False
        for stage in self._plan.stages:
            if stage is BREAKS:
                self._find_breaks()
            elif stage.reads == "sound" and isinstance(stage, Signal):
                self._extend(stage, is_last)
        if TRANSCRIPT in self._plan.stages:
            has_news = self._hear(is_last)
        for stage in self._plan.stages:
            if stage is SCOREBOARD:
                self._watch(piece)
            elif isinstance(stage, Signal) and (stage.reads == "picture" or (not stage.reads and has_news)):
                self._extend(stage, is_last)
        if self._takes_chat:
            self._read_chat()
        missing = [it for it in self.stopped.values() if it.status == "missing"]
        if missing and not (self._read_until_s or self._watcher):
            raise WeightsUnavailable(f"no signal could run: {missing[0].reason}")
        return has_news or bool(self._plan.recording.media) or chat.CHAT.name in self._read_until_s

    def _listener(self) -> Listener:
        translates = TRANSLATION in self._plan.stages
        from_s = int(self._evidence.duration_s)
        return Listener(self._run, translates=translates, earlier=list(self._evidence.cues), from_s=from_s)

    def _run(self, stage: AnyStage, from_s: int, inputs: dict[str, Any]) -> Any:
        excerpt = Excerpt(
            stage.settings(self._plan.request),
            self._evidence.duration_s - from_s,
            inputs,
            media=self._media.since(from_s, "sound" if stage is LANGUAGE else stage.reads),
            gain=self._media.gain,
            model=self._plan.job.model,
        )
        return run_on(stage, excerpt)

    def _is_idle(self, name: str) -> bool:
        return name in self.dropped or (name in self.stopped and self.stopped[name].status == "missing")

    @contextmanager
    def _running(self, name: str) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
            self.stopped.pop(name, None)
        except WeightsUnavailable as error:
            self.stopped[name] = SignalReport(status="missing", reason=str(error))
        except NotApplicable as error:  # It may apply to the next words.
            self.stopped[name] = SignalReport(status="skipped", reason=str(error))
        self.spent_s[name] += time.monotonic() - began

    def _extend(self, signal: Signal[Any, Any], is_last: bool) -> None:
        name, now_s = signal.name, math.ceil(self._evidence.duration_s)
        reach_s, done_s = math.ceil(signal.look_ahead_s), self._read_in_full_s.get(name, 0)
        # One that works in chunks is costly, and most of each run goes on seconds that it has read before.
        is_early = signal.join_chunks and now_s - done_s < reach_s - 1 and not is_last
        if self._is_idle(name) or is_early:
            return
        in_full = name not in self._evidence.events or is_last or now_s - done_s >= _READ_IN_FULL_EVERY_S
        if not in_full:
            reach_s, done_s = reach_s // 2, self._read_until_s[name]
        # The commentary models read in bins, which must lie on the stream's own grid.
        from_s = max((done_s - 2 * reach_s) // STEP_S, math.ceil((now_s - KEPT_S) / STEP_S), 0) * STEP_S
        cut_s, evidence = max(done_s - reach_s, from_s), self._evidence
        with self._running(name):
            inputs = {it.stage.name: self._input(it, from_s) for it in self._plan.inputs(signal)}
            output = self._run(signal, from_s, inputs)
            if isinstance(output, Proposals):
                evidence.events[name] = splicing.joined_proposals(
                    evidence.events.get(name), output, from_s, cut_s
                )
            else:
                evidence.series[name] = splicing.joined_series(
                    evidence.series.get(name), output, from_s, cut_s
                )
            self._read_until_s[name] = now_s
            if in_full:
                self._read_in_full_s[name] = now_s

    def _input(self, source: Input, from_s: int) -> Any:
        if source.stage in (TRANSCRIPT, FIRST_TRANSCRIPT):
            words = self._words
            english = words.english and splicing.cues_since(words.english, from_s)
            return replace(words, cues=splicing.cues_since(words.cues, from_s), english=english)
        if source.stage is BREAKS:
            return BREAKS.output(splicing.spans_since(self._evidence.breaks, from_s))
        if source.stage is FRAMES:
            return math.ceil(self._evidence.duration_s) - from_s
        raise NotApplicable(f"it needs the {source.stage.name} stage, which does not run on a stream")

    def _find_breaks(self) -> None:
        evidence = self.evidence
        if heard := evidence.series.get(YAMNET.name):
            now_s = math.ceil(evidence.duration_s)
            from_s = max(now_s - _BREAKS_REACH_S, 0)
            found = self._run(BREAKS, from_s, {YAMNET.name: splicing.series_between(heard, from_s, now_s)})
            spans = [(start_s + from_s, end_s + from_s) for start_s, end_s in found.spans]
            breaks = splicing.joined_spans(evidence.breaks, spans, max(now_s - _BREAKS_REACH_S // 2, 0))
            self._evidence = replace(self._evidence, breaks=[it for it in breaks if it[0] < it[1]])

    def _hear(self, is_last: bool) -> bool:
        """Whether the words were read anew."""
        evidence, inputs = self._evidence, None
        loudness = evidence.series.get(LOUDNESS.name, {"score": np.zeros(1)})["score"]
        is_urgent = is_last or loudness[-_SOUND_IS_UP_FOR_S:].max() >= _SOUND_IS_UP
        if not self.listener:
            inputs = self._captions.listen(evidence.duration_s, is_urgent=is_urgent or is_stirring(evidence))
        elif not self._is_idle(WHISPER.name):
            with self._running(WHISPER.name):
                inputs = self.listener.listen(evidence.duration_s, is_urgent=is_urgent)
        if inputs is None:
            return False
        settings = TRANSCRIPT.settings(self._plan.request)
        settings = settings if self.listener else settings._replace(translate=False)
        words = self._words = run_on(TRANSCRIPT, Excerpt(settings, evidence.duration_s, inputs))
        from_s = min([evidence.duration_s - KEPT_S, *(cue.start_s for cue in words.cues[:1])])
        while evidence.cues and evidence.cues[-1].start_s >= from_s:
            evidence.cues.pop()
        evidence.cues.extend(words.cues)
        self._evidence = replace(evidence, language=words.language)
        return True

    def _watch(self, piece: Piece) -> None:
        if self._watcher and piece.stills and not self._is_idle(SCOREBOARD.name):
            with self._running(SCOREBOARD.name):
                if board := self._watcher.read(piece.stills):
                    board = splicing.joined_boards(self._evidence.scoreboard, board)
                    self._evidence = replace(self._evidence, scoreboard=board)

    def _read_chat(self) -> None:
        name, reach_s, now_s = (
            chat.CHAT.name,
            int(chat.CHAT.look_ahead_s),
            math.ceil(self._evidence.duration_s),
        )
        from_s = max(now_s - 2 * reach_s, 0)
        counts = self._chat[:, from_s:now_s]
        if counts.any():
            counts = np.pad(counts, ((0, 0), (0, now_s - from_s - counts.shape[1])))
            output = chat.score_counts(counts, now_s - from_s, self._plan.job.models)
            series, cut_s = self._evidence.series, max(now_s - reach_s, 0)
            series[name] = splicing.joined_series(series.get(name), output, from_s, cut_s)
            self._read_until_s[name] = now_s
