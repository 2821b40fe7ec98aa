import subprocess
import wave
from pathlib import Path

import ffmpeg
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


def write_short_match(path: Path, seconds: int = 20, roar_s: int = 12) -> Path:
    """A test picture over the crowd, for all signals. Where ffmpeg can speak, it calls the goal."""
    sound = ffmpeg.input(str(write_crowd(path.with_suffix(".wav"), seconds, [roar_s])))
    if b" flite " in subprocess.run(["ffmpeg", "-filters"], capture_output=True, check=True).stdout:
        words = "He runs into the box. He shoots. It is a goal. What a goal that is."
        sound = ffmpeg.filter([sound, ffmpeg.input(f"flite=text={words}:voice=rms", format="lavfi")], "amix")
    picture = ffmpeg.input(f"testsrc2=size=320x180:rate=5:duration={seconds}", format="lavfi")
    ffmpeg.output(picture, sound, str(path), preset="ultrafast", g=5, ar=16_000).run(quiet=True)
    return path
