"""How far the sound rises over the recording's own running level."""

import numpy as np

from matchreel.core.series import Floats, Series, running_mean, sigmoid
from matchreel.media.audio import SAMPLE_RATE, STANDARD_DB
from matchreel.signals.sound.breaks import BREAKS, leaves_out_breaks
from matchreel.signals.stage import (
    BLOCK_S,
    Context,
    Input,
    Signal,
    Weighting,
    no_settings,
)

_FRAMES_A_SECOND = 10
# A roar and a raised voice both lie here. Hum, drums and calm speech mostly lie below.
_BAND_HZ = (500, 4000)
_DEAD_AIR_DB = STANDARD_DB - 45
_SMOOTHING_S = 5
_RUNNING_REACH_S = 150
_RUNNING_STEP_S = 5
_LEAST_SPREAD_DB = 1.5
_EVEN_ODDS_SPREADS = 2.0


def band_levels_db(samples: Floats) -> Floats:
    """Each second's mean in decibels over short frames, which favours a sustained roar over a bang."""
    length = SAMPLE_RATE // _FRAMES_A_SECOND
    spectrum = np.fft.rfft(
        samples.reshape(-1, length) * np.hanning(length).astype(np.float32), norm="forward"
    )
    low, high = (hertz // _FRAMES_A_SECOND for hertz in _BAND_HZ)
    power = 5.33 * (np.abs(spectrum[:, low:high]) ** 2).sum(axis=1)  # Undoes the window, and both halves.
    return (10 * np.log10(power + 1e-9)).reshape(-1, _FRAMES_A_SECOND).mean(axis=1)


def _score_levels(level_db: Floats) -> Series:
    audible = np.flatnonzero(level_db > _DEAD_AIR_DB)
    rise_db, score = np.zeros((2, len(level_db)), np.float32)
    if len(audible):
        # Dead air is left out, or all that follows an outage would seem loud.
        smooth = running_mean(level_db[audible], _SMOOTHING_S)
        places = np.arange(0, len(smooth), _RUNNING_STEP_S)
        quartiles = np.array(
            [
                np.percentile(smooth[max(0, p - _RUNNING_REACH_S) : p + _RUNNING_REACH_S], (25, 50, 75))
                for p in places
            ]
        )
        low, median, high = (np.interp(np.arange(len(smooth)), places, column) for column in quartiles.T)
        spread_db = np.maximum((high - low) / 1.349, _LEAST_SPREAD_DB)
        rise_db[audible] = smooth - median
        score[audible] = sigmoid(1.5 * ((smooth - median) / spread_db - _EVEN_ODDS_SPREADS))
    return {"score": score, "rise_db": rise_db}


def _run(context: Context[None]) -> Series:
    levels = []
    for start_s in range(0, context.end_s, BLOCK_S):
        levels.append(band_levels_db(context.audio(start_s, min(start_s + BLOCK_S, context.end_s))))
        context.progress(start_s / context.end_s)
    level_db = np.concatenate(levels)
    for start_s, end_s in context.output(BREAKS).spans if context.has(BREAKS) else ():
        level_db[start_s:end_s] = -np.inf
    return _score_levels(level_db)


LOUDNESS = Signal(
    name="loudness",
    label="Loudness",
    reason="the sound rises",
    run=_run,
    output=dict,
    reads="sound",
    inputs=(Input(BREAKS, when=leaves_out_breaks, optional=True),),
    settings=no_settings,
    weighting=Weighting(weight=0.85, response_s=(0, 6)),
    look_ahead_s=_RUNNING_REACH_S,
    cost=1,
)
