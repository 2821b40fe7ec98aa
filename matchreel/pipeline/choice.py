"""Which signals a job runs, and why it leaves out the others."""

from collections.abc import Collection
from typing import get_args

from matchreel.detectors.deciding import signals_wanted
from matchreel.pipeline.context import Context
from matchreel.pipeline.job import Job
from matchreel.sports import SignalName

SIGNALS = ("whisper", *get_args(SignalName))
_READ_WORDS = {"zero_shot", "keywords", "commentary"}
# A shorter recording has no room for a steady crowd and a longer break, so it need not wait for YAMNet.
_ROOM_FOR_BREAKS_S = 120


def reasons_to_skip(context: Context) -> dict[str, str]:
    wanted = signals_wanted(context.job.options, context.job.models)
    reasons = {signal: _reason(context, signal, wanted) for signal in SIGNALS}
    return {signal: reason for signal, reason in reasons.items() if reason}


def _reason(context: Context, signal: str, wanted: Collection[str]) -> str | None:
    recording, has_words = context.recording, context.given_cues is not None
    if not (_READ_WORDS.intersection(wanted) if signal == "whisper" else signal in wanted):
        return "not used with this sport and these settings"
    if signal in _READ_WORDS and has_words:
        return None
    if recording.media is None:
        return "the input is a transcript"
    if signal == "whisper" and has_words:
        return "captions were given"
    if signal == "video_cnn":
        return None if recording.media.video else "the recording has no picture"
    return None if recording.sound_blocks else "the recording has no sound"


def breaks_can_sway_language(context: Context) -> bool:
    return context.job.options.language is None and context.duration_s > _ROOM_FOR_BREAKS_S


def note_missing(job: Job, stage: str, reason: str) -> None:
    # Kept with the run and not with the stage's outputs, so that the next run tries again.
    job.store.put(_note_key(job, stage), reason.encode())


def why_missing(job: Job, stage: str) -> str | None:
    key = _note_key(job, stage)
    return job.store.get(key).decode() if job.store.has(key) else None


def _note_key(job: Job, stage: str) -> str:
    return f"runs/{job.run_id}/missing/{stage}"
