"""Finds where somebody speaks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from matchreel.core.series import Floats
from matchreel.settings import get_settings
from matchreel.signals.speech.speech_windows import FRAME_S, Window, pack_windows
from matchreel.signals.stage import (
    Context,
    Stage,
    no_settings,
)

_BLOCK_S = 32
_WARM_UP_FRAMES = 32


@dataclass(frozen=True)
class Speech:
    windows: list[Window]
    """Each is the stretches of speech, as start and end, that Whisper hears at one go."""


def import_whisper() -> None:
    import matchreel.models.whisper  # noqa: F401


def _run(context: Context[None]) -> Speech:
    return Speech(windows=pack_windows(_speech_probability(context)))


def window_audio(context: Context[Any], window: Window) -> Floats:
    return np.concatenate([context.audio(start_s, end_s) for start_s, end_s in window])


def _speech_probability(context: Context[None]) -> Floats:
    from faster_whisper.vad import get_vad_model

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


SPEECH = Stage(
    name="speech",
    label="Finding speech",
    run=_run,
    output=Speech,
    reads="sound",
    settings=no_settings,
    queue="gpu",
    framework=import_whisper,
    cost=3,
)
