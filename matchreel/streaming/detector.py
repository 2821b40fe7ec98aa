"""A stream's pieces in, changes to its highlights out."""

import math
from collections.abc import Iterable
from dataclasses import replace

from matchreel.detectors.clips import choose_clips
from matchreel.detectors.deciding import check_model, decide
from matchreel.errors import InvalidInput
from matchreel.evidence import Evidence, Moment
from matchreel.match.chat import read_chat
from matchreel.match.feed import FeedEvent
from matchreel.match.scoreboard import Scoreboard
from matchreel.options import Options
from matchreel.pipeline.highlights import describe_clips
from matchreel.pipeline.job import Job
from matchreel.pipeline.result import analysis_of
from matchreel.results import Analysis
from matchreel.signals.stage import Recording
from matchreel.streaming.early_calls import likely_goals, still_standing
from matchreel.streaming.pieces import STEP_S, Piece
from matchreel.streaming.signals import TrailingSignals
from matchreel.streaming.splicing import evidence_since, moved
from matchreel.streaming.tracking import Change, Tracker

_ORDINARY_REACH_S = 900
"""What is ordinary, and so what stands out, is judged over this much of the past."""
_WATCHED_S = 400
# A feed is placed by the order and spacing of all its events, which is too slow to do at every step.
_FEED_REACH_S, _FEED_EVERY_S = 3 * 3600, 16
_FEED_LAG_S = 80


def check_live_options(options: Options) -> None:
    if options.method.as_published:
        raise InvalidInput(f"the {options.recipe} recipe judges a whole recording, so it cannot run live")


class LiveDetector:
    def __init__(
        self, job: Job, recording: Recording, earlier: Evidence | None = None, told: Iterable[Change] = ()
    ) -> None:
        """To take a stream up again, give the evidence as it stood at some time, and every change so far."""
        check_live_options(job.options)
        check_model(job.options, job.models)
        self._job, self._tracker = job, Tracker(told)
        # A sport's name would have its file read again at each step.
        self._options = job.options.model_copy(update={"sport": job.request.sport})
        self._detected: list[Moment] = []
        self.signals = TrailingSignals(job, recording, earlier)
        self._to_come, self._feed = list(job.feed), list[FeedEvent]()
        self._with_feed: list[Moment] = []
        self._fed_at_s, self._fed_events = 0.0, 0
        if source := job.sources[0] if recording.is_chat else job.chat and job.chat.source:
            self.signals.add_chat(read_chat(source))

    def add_events(self, events: Iterable[FeedEvent]) -> None:
        """Those that have happened."""
        self._feed += events

    def advance(self, piece: Piece, *, is_last: bool = False) -> list[Change]:
        has_news = self.signals.advance(piece, is_last=is_last)
        evidence, now_s = self.signals.evidence, piece.until_s
        if has_news:
            self._detected = self._clips(evidence, _ORDINARY_REACH_S, is_last)
        clips = self._detected
        self._feed += (due := [it for it in self._to_come if _has_come(it, evidence.scoreboard, now_s)])
        self._to_come = [it for it in self._to_come if it not in due]
        if self._feed:
            clips = self._with_facts(clips, replace(evidence, feed=tuple(self._feed)), is_last)
        if clips := [it for it in clips if it.start_s >= now_s - _WATCHED_S]:
            evidence = replace(
                evidence, cues=[it for it in evidence.cues if it.end_s >= now_s - 2 * _WATCHED_S]
            )
        highlights = describe_clips(clips, evidence, self._job.request.sport.scoring) if clips else []
        return self._tracker.advance(highlights, now_s, is_last=is_last)

    @property
    def evidence(self) -> Evidence:
        return replace(evidence_since(self.signals.evidence, 0), feed=tuple(self._feed))

    def analysis(self) -> Analysis:
        """Of the stream so far, with the highlights as they were last announced."""
        job, evidence = self._job, self.evidence
        analysis = analysis_of(evidence, job.options, job.models, self._tracker.standing)
        result = analysis.result
        result.signals = self.signals.reports()
        spoken = self.signals.listener and self.signals.listener.language
        result.language = (
            spoken or result.language or (evidence.language if evidence.language != "en" else None)
        )
        result.warnings += [
            f"This result was made without {name}: {report.reason}"
            for name, report in self.signals.stopped.items()
            if report.status == "skipped"
        ]
        return analysis

    def _clips(self, evidence: Evidence, reach_s: int, is_last: bool) -> list[Moment]:
        from_s = max(math.ceil(evidence.duration_s) - reach_s, 0) // STEP_S * STEP_S
        recent = evidence_since(evidence, from_s)
        detection, spared = decide(recent, self._options, self._job.models), list[Moment]()
        # A threshold that the user has set is the lowest score that they want to see.
        if recent.events and not self._options.threshold:
            spared += still_standing(detection, self._tracker.unsettled, from_s)
            spared += [] if is_last else likely_goals(detection, recent)
        chosen = [it for it in detection.moments if it.score >= detection.threshold or it in spared]
        return [moved(clip, from_s) for clip in choose_clips(chosen, recent.duration_s, 0)]

    def _with_facts(self, clips: list[Moment], evidence: Evidence, is_last: bool) -> list[Moment]:
        """A feed lags, so a young clip stands as it was detected unless the feed has reported it."""
        now_s = evidence.duration_s
        if is_last or len(self._feed) > self._fed_events or now_s - self._fed_at_s >= _FEED_EVERY_S:
            self._with_feed = self._clips(evidence, _FEED_REACH_S, is_last)
            self._fed_at_s, self._fed_events = now_s, len(self._feed)
        known_until_s = self._fed_at_s - _FEED_LAG_S
        facts = [it for it in self._with_feed if "feed" in it.evidence or it.peak_s < known_until_s]
        young = [
            clip
            for clip in clips
            if clip.peak_s >= known_until_s
            and not any(it.start_s < clip.end_s and clip.start_s < it.end_s for it in facts)
        ]
        return sorted([*facts, *young], key=lambda clip: clip.start_s)


def _has_come(event: FeedEvent, board: Scoreboard | None, now_s: float) -> bool:
    """For a feed that was given whole. With no clock on the screen, the match is taken to start at zero."""
    if event.time_s is not None:
        return event.time_s <= now_s
    clock_s = 60 * ((event.minute or 0) + event.added) if event.clock_s is None else event.clock_s
    if not (board and board.clock_runs):
        return clock_s <= now_s
    run = board.clock_runs[-1]
    return bool(board.times_of(clock_s, event.period)) or (run.rate > 0 and clock_s <= run.clock_at(now_s))
