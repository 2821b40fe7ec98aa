"""What the text signals read: the user's own captions, or else Whisper's words, with names mended."""

from typing import NamedTuple

from matchreel.match.names import mend_names
from matchreel.match.players import Player
from matchreel.signals.speech.whisper import WHISPER
from matchreel.signals.stage import Context, Input, Recording, Request, Stage
from matchreel.transcripts.cues import Cue, Transcript


class _Settings(NamedTuple):
    captions: list[Cue] | None
    players: tuple[Player, ...]


def has_given_words(request: Request) -> bool:
    return request.is_transcript or request.captions is not None


def _needs_whisper(request: Request, _: Recording) -> bool:
    return not has_given_words(request)


def _run(context: Context[_Settings]) -> Transcript:
    captions, players = context.settings
    if context.has(WHISPER):
        cues = context.output(WHISPER).cues
    else:
        given = captions if captions is not None else context.recording.cues or []
        cues = [cue for cue in given if cue.start_s <= context.duration_s]
    return Transcript(cues=mend_names(cues, players))


TRANSCRIPT = Stage(
    name="transcript",
    label="Gathering the words",
    run=_run,
    output=Transcript,
    inputs=(Input(WHISPER, when=_needs_whisper),),
    settings=lambda request: _Settings(request.captions, request.players),
    cost=0.1,
)
