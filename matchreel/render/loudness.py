"""Integrated loudness by ITU-R BS.1770.

The weighting is applied to spectra, since importing SciPy's filters takes longer than measuring a whole reel.
"""

import math

import numpy as np

from matchreel.core.series import Floats

SAMPLE_RATE = 48_000
# The standard's shelf and high-pass filter at that rate, each as its numerator and denominator.
_K_WEIGHTING = (
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1, -1.69065929318241, 0.73248077421585)),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)
_STEP, _STEPS_IN_A_BLOCK = SAMPLE_RATE // 10, 4
_OFFSET_DB, _SILENT_LUFS = -0.691, -70


def loudness_lufs(stereo: Floats) -> float | None:
    """Of [samples, 2]. None for silence."""
    count = max(math.ceil(len(stereo) / _STEP), _STEPS_IN_A_BLOCK)
    steps = np.pad(stereo.T, ((0, 0), (0, count * _STEP - len(stereo)))).reshape(2, count, _STEP)
    response = math.prod(np.fft.rfft(over, _STEP) / np.fft.rfft(under, _STEP) for over, under in _K_WEIGHTING)
    powers = 2 * (np.abs(np.fft.rfft(steps)) ** 2).sum(axis=0) @ np.abs(response / _STEP) ** 2
    blocks = np.convolve(powers, np.ones(_STEPS_IN_A_BLOCK) / _STEPS_IN_A_BLOCK, "valid")
    audible = blocks[blocks > 10 ** ((_SILENT_LUFS - _OFFSET_DB) / 10)]
    if not len(audible):
        return None
    return _OFFSET_DB + 10 * math.log10(audible[audible > audible.mean() / 10].mean())
