"""The last stage: gathers what the signals gave, and turns it into the result."""

import math
from typing import Any

import numpy as np

from matchreel.core.series import Floats, runs
from matchreel.core.text import clock
from matchreel.detectors.deciding import find_clips
from matchreel.errors import WeightsUnavailable
from matchreel.evidence import Evidence, Intervals, Moment, Proposals, ScoreboardReading
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.highlights import describe_clips
from matchreel.pipeline.input_warnings import file_warnings, order_warnings
from matchreel.pipeline.outputs import Outputs
from matchreel.results import (
    Analysis,
    Break,
    Highlight,
    MatchFile,
    Result,
    ScoreboardReport,
    SignalReport,
    Timeline,
)
from matchreel.signals.chat import CHAT
from matchreel.signals.registry import SIGNALS, with_inputs
from matchreel.signals.sound.breaks import BREAKS, leaves_out_breaks
from matchreel.signals.speech.language import LANGUAGE
from matchreel.signals.speech.transcript import TRANSCRIPT, Words
from matchreel.signals.speech.whisper import SECOND_PASS, TRANSLATION, WHISPER
from matchreel.signals.stage import AnyStage

_CHAT_SLACK_S = 120
_PEAK_SPREAD_S = 2.0


def evidence_of_run(outputs: Outputs) -> Evidence:
    request = outputs.request
    ran = list(filter(outputs.ran, outputs.stages))
    given: dict[str, Any] = {
        name: outputs.read(it) for name, it in SIGNALS.items() if it in ran and name in request.signals
    }
    missing = [it for it in map(outputs.why_stopped, outputs.stages) if it and it.status == "missing"]
    if missing and not given:
        raise WeightsUnavailable(f"no signal could run: {missing[0].reason}")
    if BREAKS in ran and leaves_out_breaks(request, outputs.recording):
        given[BREAKS.name] = outputs.read(BREAKS)
    words = outputs.read(TRANSCRIPT) if TRANSCRIPT in ran else Words([], "en")
    return Evidence(
        duration_s=outputs.recording.duration_s,
        series={name: it for name, it in given.items() if isinstance(it, dict)},
        cues=words.cues,
        language=words.language,
        events={name: it for name, it in given.items() if isinstance(it, Proposals)},
        breaks=[span for it in given.values() if isinstance(it, Intervals) for span in it.spans],
        scoreboard=next((it.scoreboard for it in given.values() if isinstance(it, ScoreboardReading)), None),
        players=request.players,
        feed=outputs.job.feed,
        joins_s=tuple(file.start_s for file in outputs.recording.files[1:]),
    )


def analysis_of(
    evidence: Evidence, options: Options, models: Models, announced: list[Highlight] | None = None
) -> Analysis:
    """All that follows from the evidence alone. A stream's highlights stay as they were `announced`."""
    detection, clips = find_clips(evidence, options, models)
    sport, board = options.resolved_sport(), evidence.scoreboard
    highlights = describe_clips(clips, evidence, sport.scoring) if announced is None else announced
    return Analysis(
        result=Result(
            duration_s=evidence.duration_s,
            sport=sport.name,
            model=models.label,
            signals={},
            language=options.language,
            audio_track=options.audio_track,
            warnings=list(detection.warnings),
            breaks=[
                Break(start_s=start_s, end_s=min(end_s, evidence.duration_s))
                for start_s, end_s in runs(~evidence.in_play)
            ],
            scoreboard=board and ScoreboardReport.model_validate(board, from_attributes=True),
            highlights=highlights,
        ),
        timeline=Timeline(
            threshold=round(detection.threshold, 3),
            score=_rounded(_meeting_clips(detection.score, announced or clips)),
            signals={name: _rounded(curve) for name, curve in evidence.curves.items()},
            editor=detection.editor,
        ),
        transcript=evidence.cues,
    )


def analysis_of_run(outputs: Outputs, evidence: Evidence) -> Analysis:
    job = outputs.job
    analysis = analysis_of(evidence, job.options, job.models)
    result = analysis.result
    result.signals = {stage.name: _report(outputs, stage) for stage in (WHISPER, *SIGNALS.values())}
    if result.signals[WHISPER.name].status == "ran":
        result.language = outputs.read(LANGUAGE).code
    elif evidence.language != "en":  # English captions may well be a translation.
        result.language = result.language or evidence.language
    names, files = [source.name for source in job.sources], outputs.recording.files
    if len(files) > 1:
        result.files = [
            MatchFile(name=name, start_s=file.start_s, duration_s=round(file.duration_s, 3))
            for name, file in zip(names, files, strict=True)
        ]
    result.warnings[:0] = [
        *file_warnings(outputs.recording, names, job.captions),
        *order_warnings(result, outputs.request.sport.scoring),
        *_chat_warnings(outputs, evidence),
        *_loss_warnings(outputs),
        *_signal_warnings(result.signals, evidence),
    ]
    return analysis


def _report(outputs: Outputs, stage: AnyStage) -> SignalReport:
    if stage.name not in with_inputs(SIGNALS[name] for name in outputs.request.signals) or (
        stage.name in SIGNALS and stage.name not in outputs.request.signals
    ):
        return SignalReport(status="skipped", reason="not used with this sport and these settings")
    if reason := outputs.why_skipped(stage):
        return SignalReport(status="skipped", reason=reason)
    if report := outputs.why_stopped(stage):
        return report
    found_nothing = stage.output is ScoreboardReading and outputs.read(stage).scoreboard is None
    return SignalReport(status="ran", reason="no score bug was found" if found_nothing else None)


def _loss_warnings(outputs: Outputs) -> list[str]:
    lost: dict[str | None, list[str]] = {}
    for stage in outputs.stages:
        is_known = stage.name in outputs.request.signals or stage in (WHISPER, TRANSLATION, SECOND_PASS)
        if is_known and (report := outputs.why_stopped(stage)):
            lost.setdefault(report.reason, []).append(stage.name)
    return [f"This result was made without {', '.join(names)}: {why}" for why, names in lost.items()]


def _signal_warnings(reports: dict[str, SignalReport], evidence: Evidence) -> list[str]:
    warnings = []
    ran = [signal for name, signal in SIGNALS.items() if reports[name].status == "ran"]
    if not (evidence.curves or evidence.scoreboard):
        warnings.append("Nothing could be analysed: no signal in use applies to this input.")
    elif all(signal.reads == "picture" for signal in ran) and not evidence.scoreboard:
        warnings.append("Only the picture could be analysed, which is weak evidence for a highlight.")
    return warnings


def _chat_warnings(outputs: Outputs, evidence: Evidence) -> list[str]:
    if not outputs.why_skipped(CHAT) and CHAT.name not in outputs.request.signals:
        return ["The chat was not used: the signals, the recipe or the model that was chosen leaves it out."]
    ends_s = evidence.series[CHAT.name]["ends_s"][0] if CHAT.name in evidence.series else 0
    if ends_s > evidence.duration_s + _CHAT_SLACK_S and not outputs.recording.cues:
        return [
            f"The chat runs to {clock(ends_s)}, but the recording ends at {clock(evidence.duration_s)}: "
            "check that it belongs to it, and counts from its start."
        ]
    return []


def _meeting_clips(score: Floats, clips: list[Moment] | list[Highlight]) -> Floats:
    """The curve as people are shown it: in each clip it tops out at that clip's score, at its peak."""
    shown = np.array(score, np.float64)
    for clip in clips:
        seconds = np.arange(int(clip.start_s), min(math.ceil(clip.end_s), len(shown)))
        peak = min(int(clip.peak_s), len(shown) - 1)
        hump = clip.score * np.exp(-0.5 * ((seconds - peak) / _PEAK_SPREAD_S) ** 2)
        shown[seconds] = shown[seconds].clip(hump, clip.score)
    return shown


def _rounded(curve: Floats) -> list[float]:
    return np.asarray(curve, np.float64).round(3).tolist()
