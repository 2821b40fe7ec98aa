"""The last stage: gathers the signals and turns them into the result."""

import numpy as np

from matchreel.core.series import Floats, Mask, Series, runs
from matchreel.core.text import clock
from matchreel.detectors.clips import choose_clips
from matchreel.detectors.deciding import decide, editor_curve
from matchreel.errors import WeightsUnavailable
from matchreel.evidence import Evidence, Moment, Proposals
from matchreel.pipeline.choice import SIGNALS, reasons_to_skip, why_missing
from matchreel.pipeline.context import Context
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import Language
from matchreel.results import Analysis, Break, Highlight, Result, SignalReport, Timeline
from matchreel.signals.sound.breaks import find_breaks
from matchreel.signals.sound.loudness import score_levels
from matchreel.transcripts.cues import Cue, words_between

_CAPTIONS_SLACK_S = 10


def run(context: Context) -> Analysis:
    job = context.job
    reports = _reports(context)
    evidence = _gather(context, reports)
    detection = decide(evidence, job.options, job.models)
    curves = {name: series["score"] for name, series in evidence.series.items()}
    if evidence.proposals:
        curves["commentary"] = np.array(evidence.proposals.score)
    warnings = [*context.recording.warnings, *_caption_warnings(job.captions, context.duration_s)]
    if not curves:
        warnings.append("Nothing could be analysed: no signal in use applies to this input.")
    elif curves.keys() == {"video_cnn"}:
        warnings.append("Only the picture could be analysed, which is weak evidence for a highlight.")
    if job.options.look_for and "zero_shot" not in curves:
        warnings.append("No commentary could be searched for the moments that were asked for.")
    clips = choose_clips(detection.moments, evidence.duration_s, detection.threshold)
    transcribed = reports["whisper"].status == "ran"
    return Analysis(
        result=Result(
            duration_s=evidence.duration_s,
            sport=job.sport.name,
            model=job.models.label,
            signals=reports,
            language=context.output("language", Language).code if transcribed else job.options.language,
            audio_track=job.options.audio_track,
            warnings=warnings,
            breaks=[
                Break(start_s=start_s, end_s=min(end_s, evidence.duration_s))
                for start_s, end_s in evidence.breaks
            ],
            highlights=[_highlight(clip, evidence) for clip in clips],
        ),
        timeline=Timeline(
            threshold=round(detection.threshold, 3),
            score=_rounded(detection.score),
            signals={name: _rounded(curve) for name, curve in curves.items()},
            editor=editor_curve(evidence, job.options, job.models),
        ),
        transcript=evidence.cues,
    )


def load_evidence(job: Job) -> Evidence:
    context = Context(job)
    return _gather(context, _reports(context))


def _caption_warnings(captions: list[Cue] | None, duration_s: float) -> list[str]:
    if captions == []:
        return ["The captions are empty, so no commentary was read. Leave them out to have it transcribed."]
    if captions and captions[-1].start_s > duration_s + _CAPTIONS_SLACK_S:
        return [
            f"The captions run to {clock(captions[-1].end_s)}, but the recording ends at "
            f"{clock(duration_s)}: check that they belong to it, and count from its start."
        ]
    return []


def _reports(context: Context) -> dict[str, SignalReport]:
    skipped = reasons_to_skip(context)

    def report(signal: str) -> SignalReport:
        if signal in skipped:
            return SignalReport(status="skipped", reason=skipped[signal])
        reason = why_missing(context.job, signal)
        return SignalReport(status="missing" if reason else "ran", reason=reason)

    return {signal: report(signal) for signal in SIGNALS}


def _gather(context: Context, reports: dict[str, SignalReport]) -> Evidence:
    ran = [signal for signal, report in reports.items() if report.status == "ran" and signal != "whisper"]
    missing = [report.reason for report in reports.values() if report.status == "missing"]
    if missing and not ran:
        raise WeightsUnavailable(f"no signal could run: {missing[0]}")
    has_words = reports["whisper"].status == "ran" or context.given_cues is not None
    series = {signal: context.series(signal) for signal in ran if signal != "commentary"}
    in_break = _in_break(context, series)
    if "loudness" in series:
        level_db = series["loudness"].pop("level_db")
        if in_break.any():
            series["loudness"] = score_levels(np.where(in_break, -np.inf, level_db))
    return Evidence(
        duration_s=context.duration_s,
        series=series,
        cues=context.cues() if has_words else [],
        proposals=context.output("commentary", Proposals) if "commentary" in ran else None,
        breaks=runs(in_break),
    )


def _in_break(context: Context, series: dict[str, Series]) -> Mask:
    """A published method is run as it was published."""
    job = context.job
    if "yamnet" not in series or job.options.keep_breaks or job.options.recipe != "default":
        return np.zeros(context.end_s, bool)
    return find_breaks(series["yamnet"]["scene"], has_crowd=job.sport.crowd)


def _highlight(clip: Moment, evidence: Evidence) -> Highlight:
    return Highlight(
        start_s=round(clip.start_s, 3),
        end_s=round(clip.end_s, 3),
        peak_s=round(clip.peak_s, 3),
        score=round(clip.score, 3),
        event=clip.event,
        commentary=words_between(evidence.cues, clip.start_s, clip.end_s),
        evidence={signal: round(part, 3) for signal, part in clip.evidence.items()},
    )


def _rounded(curve: Floats) -> list[float]:
    return np.asarray(curve, np.float64).round(3).tolist()
