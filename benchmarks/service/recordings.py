import wave
from pathlib import Path

import numpy as np

_RATE = 8000


def write_crowd(path: Path, seconds: int, roars_s: list[int], seed: int = 0) -> Path:
    """A synthetic crowd that murmurs, and roars at the given times."""
    times = np.arange(seconds * _RATE) / _RATE
    level = 0.02 + sum(0.25 * np.exp(-(((times - roar_s) / 3) ** 2)) for roar_s in roars_s)
    samples = np.clip(np.random.default_rng(seed).standard_normal(times.size) * level, -1, 1)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path
