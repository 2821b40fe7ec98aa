"""Sets an event's instant by the roar that it causes.

Whisper's words and their times shift with any change to the samples, however inaudible. A roar does not.
"""

import numpy as np

from matchreel.core.series import Floats, Mask, peaks
from matchreel.detectors.lifts import SOUND

_ROARS_APART_S = 8
# In log-odds, over the recording's usual sound.
_CLEAR_ROAR = 1.5
_REACH_S = 5


def roars_s(parts: dict[str, Floats], usual: Mask) -> Floats:
    sound = sum((part for signal, part in parts.items() if signal in SOUND), np.zeros(len(usual)))
    clear = np.median(sound[usual]) + _CLEAR_ROAR
    return np.array([second + 0.5 for second in peaks(sound, _ROARS_APART_S) if sound[second] > clear])


def instant_s(guess_s: float, roars: Floats) -> float:
    """The nearest roar within reach, or else the guess."""
    near = roars[np.abs(roars - guess_s) <= _REACH_S]
    return float(near[np.abs(near - guess_s).argmin()]) if len(near) else guess_s
