"""What the text signals read: the user's own captions, or else Whisper's words, with names mended."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from matchreel.core.languages import language_of_text
from matchreel.match.mending import mend_names
from matchreel.match.players import Player
from matchreel.signals.speech.language import LANGUAGE
from matchreel.signals.speech.whisper import SECOND_PASS, TRANSLATION, WHISPER
from matchreel.signals.stage import Context, Input, NotApplicable, Recording, Request, Stage
from matchreel.transcripts.cues import Cue, moved_later, words_between

# Enough to tell a language by.
_SAMPLE_CUES = 100
# Two Whispers may time the same words this far apart.
_SAME_WORDS_S = 1


@dataclass(frozen=True)
class Words:
    cues: list[Cue]
    language: str
    """That of the cues, which is English if they were translated."""
    english: list[Cue] | None = None
    """Their translation, where some signal needs one."""

    def readable_in(self, languages: tuple[str, ...]) -> Words:
        """For a signal that reads those. The words as spoken come first, since translation loses much."""
        if self.language in languages or not self.cues:
            return self
        if self.english is None:
            raise NotApplicable(f"it cannot read the language of the captions ({self.language})")
        return Words(self.english, "en")


class _Settings(NamedTuple):
    captions: list[list[Cue]] | None
    players: tuple[Player, ...]
    language: str | None
    translate: bool
    heard_again: tuple[tuple[float, float], ...] = ()


def has_given_words(request: Request) -> bool:
    return request.is_transcript or request.captions is not None


def _is_heard(request: Request, _: Recording) -> bool:
    return not has_given_words(request)


def _may_need_translation(request: Request, _: Recording) -> bool:
    options = request.options
    return not (
        has_given_words(request) or options.translate or options.language in request.readable_languages
    )


def _settings(request: Request) -> _Settings:
    return _Settings(request.captions, request.players, request.options.language, request.options.translate)


def _run(context: Context[_Settings]) -> Words:
    words, players = _heard(context) if context.has(WHISPER) else _given(context), context.settings.players
    return Words(
        mend_names(words.cues, players), words.language, words.english and mend_names(words.english, players)
    )


def _given(context: Context[_Settings]) -> Words:
    recording = context.recording
    given = context.settings.captions or [recording.cues or []]
    cues = [
        cue
        for own, stretch in zip(given, recording.stretches(len(given)), strict=True)
        for cue in moved_later(own, stretch.start_s)
        if cue.start_s <= stretch.end_s
    ]
    sample = " ".join(cue.text for cue in cues[:: 1 + len(cues) // _SAMPLE_CUES])
    return Words(cues, language_of_text(sample) or context.settings.language or "en")


def _heard(context: Context[_Settings]) -> Words:
    cues, spoken = context.output(WHISPER).cues, context.output(LANGUAGE).code
    if context.has(SECOND_PASS):
        cues = spliced(cues, context.output(SECOND_PASS).cues, context.settings.heard_again)
    translation = context.output(TRANSLATION) if context.has(TRANSLATION) else None
    language = "en" if context.settings.translate else spoken or "en"
    return Words(cues, language, translation.cues if translation and translation.size else None)


def spliced(first: list[Cue], second: list[Cue], spans: tuple[tuple[float, float], ...]) -> list[Cue]:
    """The second pass's words in each span, and the first's elsewhere and wherever it heard nothing."""
    cues = first
    for start_s, end_s in spans:
        if better := [cue for cue in second if start_s <= (cue.start_s + cue.end_s) / 2 < end_s]:
            missed = [
                cue
                for cue in cues
                if start_s <= cue.start_s < cue.end_s <= end_s
                and not any(
                    it.start_s - _SAME_WORDS_S < cue.end_s and cue.start_s < it.end_s + _SAME_WORDS_S
                    for it in better
                )
            ]
            cues = [part for cue in cues for part in _outside(cue, start_s, end_s)] + better + missed
    return sorted(cues, key=lambda cue: cue.start_s)


def _outside(cue: Cue, start_s: float, end_s: float) -> list[Cue]:
    if cue.end_s <= start_s or end_s <= cue.start_s:
        return [cue]
    return [
        Cue(start_s=from_s, end_s=until_s, text=text)
        for from_s, until_s in ((cue.start_s, start_s), (end_s, cue.end_s))
        if (text := words_between([cue], from_s, until_s))
    ]


# For a signal so costly that it is not worth running again after the second pass.
FIRST_TRANSCRIPT = Stage(
    name="first_transcript",
    label="Gathering the words",
    run=_run,
    output=Words,
    inputs=(
        Input(LANGUAGE, when=_is_heard),
        Input(WHISPER, when=_is_heard),
        Input(TRANSLATION, when=_may_need_translation, optional=True),
    ),
    settings=_settings,
    cost=0.1,
)

TRANSCRIPT = replace(
    FIRST_TRANSCRIPT,
    name="transcript",
    inputs=(
        *FIRST_TRANSCRIPT.inputs,
        Input(SECOND_PASS, when=lambda request, _: request.second_pass is not None, optional=True),
    ),
    settings=lambda request: _settings(request)._replace(
        heard_again=request.second_pass.spans if request.second_pass else ()
    ),
)
