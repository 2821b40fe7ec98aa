"""The commentary that the text signals read: the user's own captions, or else Whisper's words."""

from typing import NamedTuple

from matchreel.signals.speech.whisper import WHISPER
from matchreel.signals.stage import Context, Input, Recording, Request, Stage
from matchreel.transcripts.cues import Cue, Transcript


class _Settings(NamedTuple):
    captions: list[Cue] | None


def has_given_words(request: Request) -> bool:
    return request.is_transcript or request.captions is not None


def _needs_whisper(request: Request, _: Recording) -> bool:
    return not has_given_words(request)


def _run(context: Context[_Settings]) -> Transcript:
    if context.has(WHISPER):
        return context.output(WHISPER)
    captions = context.settings.captions
    given = captions if captions is not None else context.recording.cues or []
    return Transcript(cues=[cue for cue in given if cue.start_s <= context.duration_s])


TRANSCRIPT = Stage(
    name="transcript",
    label="Gathering the words",
    run=_run,
    output=Transcript,
    inputs=(Input(WHISPER, when=_needs_whisper),),
    settings=lambda request: _Settings(request.captions),
    cost=0.1,
)
