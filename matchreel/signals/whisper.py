"""Transcribes a chunk's speech, in English whatever is spoken."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from matchreel.batching import in_batches
from matchreel.detection.evidence import Floats
from matchreel.media.audio import SAMPLE_RATE
from matchreel.pipeline.context import Context
from matchreel.pipeline.outputs import Speech
from matchreel.settings import Settings
from matchreel.signals.speech import window_audio
from matchreel.signals.speech_windows import place_words
from matchreel.signals.whisper_model import Phrase, hear, load_whisper
from matchreel.transcripts.cleaning import without_loops
from matchreel.transcripts.cues import Transcript

_BATCH_WINDOWS = {"cpu": 8, "cuda": 16}
_WORTH_HEARING_S = 3


def run(context: Context) -> Transcript:
    speech = context.output("speech", Speech)
    windows = [window for window in speech.windows if context.start_s <= window[0][0] < context.end_s]
    if not windows:
        return Transcript(cues=[])
    model = load_whisper(context.job.options)
    device = model.model.device
    listen = partial(in_batches, partial(hear, model, speech.language), size=_BATCH_WINDOWS[device])

    def transcribe(sounds: list[Floats]) -> list[list[Phrase]]:
        heard = listen(sounds)
        # Whisper may stop before a sentence that it expects to run past the window.
        unfinished = [
            (phrases, rest)
            for phrases, sound in zip(heard, sounds, strict=True)
            if phrases
            and len(rest := sound[int(phrases[-1].end_s * SAMPLE_RATE) :]) > _WORTH_HEARING_S * SAMPLE_RATE
        ]
        for (phrases, _), more in zip(unfinished, listen([rest for _, rest in unfinished]), strict=True):
            from_s = phrases[-1].end_s
            phrases += (Phrase(from_s + start_s, from_s + end_s, text) for start_s, end_s, text in more)
        return heard

    workers = min(len(windows), Settings().threads if device == "cpu" else 1)
    shares = [windows[worker::workers] for worker in range(workers)]
    sounds = [[window_audio(context, window) for window in share] for share in shares]
    cues = []
    with ThreadPoolExecutor(workers) as threads:
        for worker, heard in enumerate(threads.map(transcribe, sounds)):
            for window, phrases in zip(shares[worker], heard, strict=True):
                cues += without_loops([cue for phrase in phrases for cue in place_words(window, *phrase)])
            context.progress((worker + 1) / workers)
    return Transcript(cues=sorted(cues, key=lambda cue: cue.start_s))
