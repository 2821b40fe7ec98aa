"""Transcribes a chunk's speech, in English whatever is spoken."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from matchreel.match.names import hotwords
from matchreel.options import Options
from matchreel.signals.speech.language import LANGUAGE, speech_options
from matchreel.signals.speech.speech_windows import Window, place_words
from matchreel.signals.speech.voice import SPEECH, import_whisper, window_audio
from matchreel.signals.stage import Context, Input, Request, Stage
from matchreel.transcripts.cleaning import without_loops
from matchreel.transcripts.cues import Transcript

if TYPE_CHECKING:
    from matchreel.models.whisper import Sound


class _Settings(NamedTuple):
    options: Options
    hotwords: str


def _run(context: Context[_Settings]) -> Transcript:
    from matchreel.models.whisper import Prompt, load_whisper, transcribe, worker_count

    if not (windows := _windows(context)):
        return Transcript(cues=[])
    options = context.settings.options
    model = load_whisper(options)
    prompt = Prompt(
        context.output(LANGUAGE).code, may_switch=options.language is None, hotwords=context.settings.hotwords
    )
    sounds = context.prefetched(_read, model.model.device)
    workers = min(len(sounds), worker_count(model))
    cues = []
    with ThreadPoolExecutor(workers) as threads:
        shares = (sounds[worker::workers] for worker in range(workers))
        for worker, heard in enumerate(threads.map(partial(transcribe, model, prompt), shares)):
            for window, phrases in zip(windows[worker::workers], heard, strict=True):
                cues += without_loops([cue for phrase in phrases for cue in place_words(window, *phrase)])
            context.progress((worker + 1) / workers)
    return Transcript(cues=sorted(cues, key=lambda cue: cue.start_s))


def _windows(context: Context[_Settings]) -> list[Window]:
    windows = context.output(SPEECH).windows
    return [window for window in windows if context.start_s <= window[0][0] < context.end_s]


def _read(context: Context[_Settings]) -> list["Sound"]:
    from matchreel.models.whisper import load_whisper, to_sound

    model = load_whisper(context.settings.options)
    return [to_sound(model, window_audio(context, window)) for window in _windows(context)]


def _settings(request: Request) -> _Settings:
    return _Settings(speech_options(request), hotwords(request.players))


WHISPER = Stage(
    name="whisper",
    label="Transcribing",
    run=_run,
    output=Transcript,
    reads="sound",
    inputs=(Input(SPEECH), Input(LANGUAGE)),
    settings=_settings,
    skip=lambda request: None if request.captions is None else "captions were given",
    queue="gpu",
    framework=import_whisper,
    join_chunks=lambda chunks: Transcript(cues=[cue for chunk in chunks for cue in chunk.cues]),
    cost=50,
)
