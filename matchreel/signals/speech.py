"""Finds where somebody speaks, and in which language."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from faster_whisper.vad import get_vad_model

from matchreel.detection.breaks import find_breaks
from matchreel.detection.evidence import Floats
from matchreel.media.audio import SAMPLE_RATE
from matchreel.pipeline.choice import why_missing
from matchreel.pipeline.context import Context
from matchreel.pipeline.outputs import Speech
from matchreel.settings import Settings
from matchreel.signals.speech_windows import FRAME_S, Window, pack_windows
from matchreel.signals.whisper_model import load_whisper

_BLOCK_S = 32
_WARM_UP_FRAMES = 32
_MOST_LANGUAGE_VOTES = 9


def run(context: Context) -> Speech:
    windows = pack_windows(_speech_probability(context))
    language = context.job.options.language
    return Speech(language=language or _spoken_language(context, windows), windows=windows)


def window_audio(context: Context, window: Window) -> Floats:
    return np.concatenate([context.audio(start_s, end_s) for start_s, end_s in window])


def _speech_probability(context: Context) -> Floats:
    model, cores = get_vad_model(), Settings().threads
    starts = range(0, context.end_s, _BLOCK_S)
    blocks: list[Floats] = []
    with ThreadPoolExecutor(cores) as threads:
        for first in range(0, len(starts), cores):
            sounds = [
                context.audio(start_s - _WARM_UP_FRAMES * FRAME_S, start_s + _BLOCK_S)
                for start_s in starts[first : first + cores]
            ]
            blocks += (heard.ravel()[_WARM_UP_FRAMES:] for heard in threads.map(model, sounds))
            context.progress(len(blocks) / len(starts))
    return np.concatenate(blocks)[: int(context.duration_s / FRAME_S)]


def _spoken_language(context: Context, windows: list[Window]) -> str | None:
    """A vote among windows spread over all the play, so that adverts or an opening do not decide it."""
    if not windows:
        return None
    if not why_missing(context.job, "yamnet"):
        in_break = find_breaks(context.series("yamnet")["scene"])
        windows = [it for it in windows if not in_break[int(it[0][0]) : int(it[-1][1])].any()] or windows
    model = load_whisper(context.job.options)
    count = min(len(windows), _MOST_LANGUAGE_VOTES, 3 + len(windows) // 20)
    voters = [windows[int((place + 0.5) * len(windows) / count)] for place in range(count)]
    votes: Counter[str] = Counter()
    for asked, window in enumerate([*voters[1::2], *voters[::2]], start=1):
        sound = window_audio(context, window)
        language, probability, _ = model.detect_language(np.pad(sound, (0, SAMPLE_RATE)))
        votes[language] += probability
        if asked > count / 2 and len(votes) == 1:
            break
    return votes.most_common(1)[0][0]
