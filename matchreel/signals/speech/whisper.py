"""Whisper's three passes: all the speech, its translation where that is needed, and the highlights again."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.match.names import hotwords
from matchreel.models.catalog import translating_size, whisper_size
from matchreel.models.devices import whisper_device
from matchreel.options import Options, WhisperSize
from matchreel.signals.speech.language import LANGUAGE, speech_options
from matchreel.signals.speech.speech_windows import Window, place_words
from matchreel.signals.speech.voice import SPEECH, import_whisper, window_audio
from matchreel.signals.stage import Context, Input, Request, SecondPass, Stage
from matchreel.transcripts.cleaning import without_loops
from matchreel.transcripts.cues import Cue, Transcript

if TYPE_CHECKING:
    from matchreel.models.whisper import Sound

_SECOND_PASS_WINDOWS_AT_ONCE = 18


class Heard(Transcript):
    size: WhisperSize | None = None
    """The Whisper that heard it; None where there was nothing to hear."""


class _Settings(NamedTuple):
    options: Options
    hotwords: str
    translate: bool
    unless_in: tuple[str, ...] = ()
    """The languages for which there is nothing to do."""
    second_pass: SecondPass | None = None


def _settings(request: Request) -> _Settings:
    return _Settings(speech_options(request), hotwords(request.players), request.options.translate)


def _size(settings: _Settings) -> WhisperSize:
    size = (
        settings.second_pass.size
        if settings.second_pass
        else whisper_size(settings.options, whisper_device())
    )
    return translating_size(size) if settings.translate else size


def _hear_chunk(context: Context[_Settings]) -> Heard:
    if (
        not (windows := _chunk_windows(context))
        or context.output(LANGUAGE).code in context.settings.unless_in
    ):
        return Heard(cues=[])
    sounds = context.prefetched(_chunk_sounds, whisper_device())
    return Heard(cues=_transcribe(context, windows, sounds, context.progress), size=_size(context.settings))


def _hear_again(context: Context[_Settings]) -> Heard:
    assert context.settings.second_pass
    windows, cues = [[span] for span in context.settings.second_pass.spans], []
    for first in range(0, len(windows), _SECOND_PASS_WINDOWS_AT_ONCE):
        some = windows[first : first + _SECOND_PASS_WINDOWS_AT_ONCE]
        context.progress(first / len(windows))
        cues += _transcribe(context, some, _sounds(context, some), ignore_progress)
    return Heard(cues=cues, size=_size(context.settings))


def _transcribe(
    context: Context[_Settings], windows: list[Window], sounds: list[Sound], progress: OnProgress
) -> list[Cue]:
    from matchreel.models.whisper import Prompt, load_whisper, transcribe, worker_count

    settings = context.settings
    model = load_whisper(_size(settings))
    may_switch = settings.options.language is None
    prompt = Prompt(context.output(LANGUAGE).code, may_switch, settings.translate, settings.hotwords)
    workers, cues = min(len(sounds), worker_count(model)), []
    with ThreadPoolExecutor(workers) as threads:
        shares = (sounds[worker::workers] for worker in range(workers))
        for worker, heard in enumerate(threads.map(partial(transcribe, model, prompt), shares)):
            for window, phrases in zip(windows[worker::workers], heard, strict=True):
                cues += without_loops([cue for phrase in phrases for cue in place_words(window, *phrase)])
            progress((worker + 1) / workers)
    return sorted(cues, key=lambda cue: cue.start_s)


def _chunk_windows(context: Context[_Settings]) -> list[Window]:
    windows = context.output(SPEECH).windows
    return [window for window in windows if context.start_s <= window[0][0] < context.end_s]


def _chunk_sounds(context: Context[_Settings]) -> list[Sound]:
    return _sounds(context, _chunk_windows(context))


def _sounds(context: Context[_Settings], windows: list[Window]) -> list[Sound]:
    from matchreel.models.whisper import load_whisper, to_sound

    model = load_whisper(_size(context.settings))
    return [to_sound(model, window_audio(context, window)) for window in windows]


def _join(chunks: list[Heard]) -> Heard:
    size = next((chunk.size for chunk in chunks if chunk.size), None)
    return Heard(cues=[cue for chunk in chunks for cue in chunk.cues], size=size)


WHISPER = Stage(
    name="whisper",
    label="Transcribing",
    run=_hear_chunk,
    output=Heard,
    reads="sound",
    inputs=(Input(SPEECH), Input(LANGUAGE)),
    settings=_settings,
    skip=lambda request: None if request.captions is None else "captions were given",
    queue="gpu",
    framework=import_whisper,
    join_chunks=_join,
    cost=50,
    version=2,
)

# For the signals' sake, where one of them cannot read the language spoken.
TRANSLATION = replace(
    WHISPER,
    name="translation",
    label="Translating where needed",
    settings=lambda request: _settings(request)._replace(
        translate=True, unless_in=request.readable_languages
    ),
    cost=1,
)

SECOND_PASS = replace(
    WHISPER,
    name="second_pass",
    label="Hearing the highlights again",
    run=_hear_again,
    inputs=(Input(LANGUAGE),),
    settings=lambda request: _settings(request)._replace(second_pass=request.second_pass),
    join_chunks=None,
    cost=12,
)
