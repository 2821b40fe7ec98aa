"""Transcribes a chunk's speech, in English whatever is spoken."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from matchreel.core.batching import in_batches
from matchreel.media.audio import SAMPLE_RATE
from matchreel.models.whisper import Phrase, Sound, hear, listeners, load_whisper, ready_to_hear
from matchreel.pipeline.context import Context
from matchreel.pipeline.outputs import Language, Speech
from matchreel.pipeline.reading_ahead import chunk_input
from matchreel.signals.speech.speech_windows import Window, place_words
from matchreel.signals.speech.voice import window_audio
from matchreel.transcripts.cleaning import without_loops
from matchreel.transcripts.cues import Transcript

# A chunk that is all speech has 18 windows.
_BATCH_WINDOWS = {"cpu": 9, "cuda": 18}
_WORTH_HEARING_S = 3


class _Said(NamedTuple):
    window: Window
    sound: Sound


def run(context: Context) -> Transcript:
    if not _windows(context):
        return Transcript(cues=[])
    model, language = load_whisper(context.job.options), context.output("language", Language).code
    device = model.model.device
    listen = partial(in_batches, partial(hear, model, language), size=_BATCH_WINDOWS[device])

    def transcribe(share: list[_Said]) -> list[list[Phrase]]:
        heard = listen([said.sound for said in share])
        # Whisper may stop before a sentence that it expects to run past the window.
        unfinished = [
            (phrases, ready_to_hear(model, rest))
            for phrases, said in zip(heard, share, strict=True)
            if phrases
            and len(rest := said.sound.samples[int(phrases[-1].end_s * SAMPLE_RATE) :])
            > _WORTH_HEARING_S * SAMPLE_RATE
        ]
        for (phrases, _), more in zip(unfinished, listen([rest for _, rest in unfinished]), strict=True):
            from_s = phrases[-1].end_s
            phrases += (Phrase(from_s + start_s, from_s + end_s, text) for start_s, end_s, text in more)
        return heard

    speech = chunk_input(context, _read, device)
    workers = min(len(speech), listeners(model))
    shares = [speech[worker::workers] for worker in range(workers)]
    cues = []
    with ThreadPoolExecutor(workers) as threads:
        for worker, heard in enumerate(threads.map(transcribe, shares)):
            for (window, _), phrases in zip(shares[worker], heard, strict=True):
                cues += without_loops([cue for phrase in phrases for cue in place_words(window, *phrase)])
            context.progress((worker + 1) / workers)
    return Transcript(cues=sorted(cues, key=lambda cue: cue.start_s))


def _windows(context: Context) -> list[Window]:
    windows = context.output("speech", Speech).windows
    return [window for window in windows if context.start_s <= window[0][0] < context.end_s]


def _read(context: Context) -> list[_Said]:
    model = load_whisper(context.job.options)
    return [
        _Said(window, ready_to_hear(model, window_audio(context, window))) for window in _windows(context)
    ]
