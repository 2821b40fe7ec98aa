"""Finds where somebody speaks."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from faster_whisper.vad import get_vad_model

from matchreel.core.series import Floats
from matchreel.pipeline.context import Context
from matchreel.pipeline.outputs import Speech
from matchreel.settings import get_settings
from matchreel.signals.speech.speech_windows import FRAME_S, Window, pack_windows

_BLOCK_S = 32
_WARM_UP_FRAMES = 32


def run(context: Context) -> Speech:
    return Speech(windows=pack_windows(_speech_probability(context)))


def window_audio(context: Context, window: Window) -> Floats:
    return np.concatenate([context.audio(start_s, end_s) for start_s, end_s in window])


def _speech_probability(context: Context) -> Floats:
    model, cores = get_vad_model(), get_settings().threads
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
