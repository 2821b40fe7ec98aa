"""The sample's sound: a synthesised commentator over a crowd made of noise."""

import re
import subprocess

import ffmpeg
import numpy as np

from matchreel.core.series import Floats
from matchreel.errors import MissingProgram
from matchreel.media.audio import SAMPLE_RATE
from matchreel.sample.script import COMMENTARY, DURATION_S, GOAL_S, SAVE_S


def soundtrack() -> Floats:
    time_s = np.arange(DURATION_S * SAMPLE_RATE) / SAMPLE_RATE
    excitement = sum(
        height * np.interp(time_s - at_s, (-5, -0.5, 0.5, length_s / 2, length_s), (0, 0.25, 1, 0.8, 0))
        for at_s, height, length_s in ((GOAL_S, 1, 14), (SAVE_S, 0.7, 8))
    )
    sound = _crowd(len(time_s), 450) * 0.008 + _crowd(len(time_s), 1100) * 0.06 * excitement
    for cue in COMMENTARY:
        # The voice runs sentences together unless it gets them one by one.
        voice = np.concatenate(list(map(speak, re.split(r"(?<=[.!]) ", cue.text)))) * (
            1.3 if "!" in cue.text else 0.6
        )
        sound[int(cue.start_s * SAMPLE_RATE) :][: len(voice)] += voice
    return (0.9 * sound / np.abs(sound).max()).astype(np.float32)


def _crowd(length: int, centre_hz: float) -> Floats:
    hertz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE)
    shape = np.exp(-(np.log2((hertz + 1) / centre_hz) ** 2) / 1.5)
    noise = np.fft.irfft(shape * np.exp(2j * np.pi * np.random.default_rng(0).random(len(hertz))), length)
    return noise / noise.std()


def speak(text: str) -> Floats:
    words = re.sub(r"[^A-Za-z0-9 .,!?]", "", text)  # Nothing that could end the filter's quotes.
    speech = ffmpeg.input(f"flite=voice=rms:text='{words}.'", format="lavfi")
    arguments = speech.output("pipe:", format="f32le", ar=SAMPLE_RATE).compile(["ffmpeg", "-nostdin"])
    spoken = subprocess.run(arguments, capture_output=True, check=False)
    if spoken.returncode:
        raise MissingProgram("the sample needs an ffmpeg with the flite voice, as Debian's and Ubuntu's have")
    return np.frombuffer(spoken.stdout, np.float32)
