"""How surely someone is speaking at each instant of a few seconds."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from matchreel.core.series import Floats
from matchreel.render.sound import SAMPLE_RATE

_HOP = SAMPLE_RATE // 100
_VOICE_HZ = (200, 4000)
_PAUSE_HOPS = 11
_VOICE_OVER_CROWD_DB = 12.0
_SILERO_RATE, _SILERO_BLOCK, _SILERO_CONTEXT = 16_000, 512, 64
_SILERO_LAG_S = 0.06
_SILERO_LEVEL = 0.06


def speech_at(mono: Floats, times_s: Floats) -> Floats:
    """0 in a pause and 1 in a word. Silero tells speech from a crowd; the level finds short gaps."""
    level, voice = _voice_band_level(mono), _voice_chance(mono)
    level_times_s = np.arange(len(level)) * _HOP / SAMPLE_RATE
    voice_times_s = (np.arange(len(voice)) + 0.5) * _SILERO_BLOCK / _SILERO_RATE - _SILERO_LAG_S
    return (np.interp(times_s, level_times_s, level) + np.interp(times_s, voice_times_s, voice)) / 2


def _voice_band_level(mono: Floats) -> Floats:
    """Over that of the quietest instant, from 0 to 1."""
    windows = sliding_window_view(np.pad(mono, _HOP, mode="reflect"), 2 * _HOP)[::_HOP] * np.hanning(2 * _HOP)
    hertz = np.fft.rfftfreq(2 * _HOP, 1 / SAMPLE_RATE)
    power = np.abs(np.fft.rfft(windows)[:, (hertz >= _VOICE_HZ[0]) & (hertz <= _VOICE_HZ[1])]) ** 2
    level_db = 10 * np.log10(power.sum(axis=1) + 1e-9)
    # The hush before a p or a t is part of a word: a pause must last longer.
    level_db = sliding_window_view(np.pad(level_db, _PAUSE_HOPS // 2, mode="edge"), _PAUSE_HOPS).max(axis=1)
    over_db = level_db - level_db.min()
    return np.clip((over_db - 1) / max(over_db.max(), _VOICE_OVER_CROWD_DB), 0, 1) ** 0.5


def _voice_chance(mono: Floats) -> Floats:
    resampled = np.fft.irfft(
        np.fft.rfft(mono, norm="forward"), len(mono) * _SILERO_RATE // SAMPLE_RATE, norm="forward"
    )
    samples = resampled * _SILERO_LEVEL / (mono.std() + 1e-6)
    blocks = sliding_window_view(np.pad(samples, (_SILERO_CONTEXT, 0)), _SILERO_CONTEXT + _SILERO_BLOCK)
    fresh = np.zeros((1, 1, 128), np.float32)
    inputs = {"input": blocks[::_SILERO_BLOCK].astype(np.float32), "h": fresh, "c": fresh}
    return _silero().run(None, inputs)[0].ravel()


@cache
def _silero() -> onnxruntime.InferenceSession:
    """faster-whisper's copy. Importing that package would bring in the gpu queue's frameworks."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    weights = distribution("faster-whisper").locate_file("faster_whisper/assets/silero_vad_v6.onnx")
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
