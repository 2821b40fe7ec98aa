"""Transcribes a chunk's speech, in English whatever is spoken."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel

from matchreel.batching import in_batches
from matchreel.detection.evidence import Floats
from matchreel.media.audio import SAMPLE_RATE
from matchreel.pipeline.context import Context
from matchreel.pipeline.outputs import Speech
from matchreel.settings import Settings
from matchreel.signals.speech import window_audio
from matchreel.signals.speech_windows import WINDOW_S, Window, place_words
from matchreel.signals.whisper_model import load_whisper
from matchreel.transcripts.cleaning import is_invented, without_loops
from matchreel.transcripts.cues import Cue, Transcript

_BATCH_WINDOWS = {"cpu": 8, "cuda": 16}


def run(context: Context) -> Transcript:
    speech = context.output("speech", Speech)
    windows = [window for window in speech.windows if context.start_s <= window[0][0] < context.end_s]
    if not windows:
        return Transcript(cues=[])
    model = load_whisper(context.job.options)
    device = model.model.device
    workers = min(len(windows), Settings().threads if device == "cpu" else 1)
    heard = [(window, window_audio(context, window)) for window in windows]
    transcribe = partial(
        in_batches, partial(_transcribe, model, speech.language), size=_BATCH_WINDOWS[device]
    )
    cues: list[Cue] = []
    with ThreadPoolExecutor(workers) as threads:
        for finished, share in enumerate(
            threads.map(transcribe, (heard[i::workers] for i in range(workers)))
        ):
            cues += share
            context.progress((finished + 1) / workers)
    return Transcript(cues=sorted(cues, key=lambda cue: cue.start_s))


def _transcribe(model: WhisperModel, language: str | None, heard: list[tuple[Window, Floats]]) -> list[Cue]:
    segments, _ = BatchedInferencePipeline(model).transcribe(
        np.concatenate([np.pad(sound, (0, WINDOW_S * SAMPLE_RATE - len(sound))) for _, sound in heard]),
        clip_timestamps=[
            {"start": place * WINDOW_S, "end": place * WINDOW_S + len(sound) / SAMPLE_RATE}
            for place, (_, sound) in enumerate(heard)
        ],
        language=language,
        task="transcribe" if language == "en" else "translate",
        batch_size=len(heard),
        beam_size=1,
        temperature=0,
        without_timestamps=False,
        # A loop would use up the window's tokens, and lose all that is said after it.
        no_repeat_ngram_size=6,
    )
    cues = []
    for segment in segments:
        if not is_invented(segment.text, segment.avg_logprob, segment.no_speech_prob):
            place = round(segment.seek / model.frames_per_second / WINDOW_S)
            start_s, end_s = segment.start - place * WINDOW_S, segment.end - place * WINDOW_S
            cues += place_words(heard[place][0], start_s, end_s, segment.text)
    return without_loops(cues)
