"""Hard negatives for the audio models: the user's background sounds, and synthetic ones."""

from collections.abc import Sequence

import numpy as np

from matchreel.core.series import Floats
from matchreel.datasets.examples import Example
from matchreel.media.audio import SAMPLE_RATE, levelled
from matchreel.models.windows import WINDOW_S

DESCRIPTION = "synthetic tones, beeps, hum, noise and music"
_PIECE = 10 * SAMPLE_RATE
_EXAMPLES_PER_SYNTHETIC_KIND = 25

_LENGTH_S = 8
_TIMES = np.arange(_LENGTH_S * SAMPLE_RATE) / SAMPLE_RATE


def hard_negatives(background: Sequence[Floats], examples: int, seed: int) -> list[Example]:
    pieces = [
        sound[start : start + _PIECE]
        for sound in background
        for start in range(0, len(sound) - WINDOW_S * SAMPLE_RATE + 1, _PIECE)
    ]
    each = int(np.clip(examples // _EXAMPLES_PER_SYNTHETIC_KIND, 1, 6))
    synthetic = map(levelled, _synthetic(np.random.default_rng(seed), each))
    return [Example(False, "hard negatives", sound) for sound in (*pieces, *synthetic)]


def _synthetic(random: np.random.Generator, each: int) -> list[Floats]:
    makers = (_tone, _beeps, _hum, _noise, _music)
    return [make(random).astype(np.float32) for make in makers for _ in range(each)]


def tilted(samples: Floats, db_per_octave: float) -> Floats:
    """As through another microphone or mix."""
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE), 60) / 1000)
    return np.fft.irfft(np.fft.rfft(samples) * 10 ** (db_per_octave * octaves / 20), len(samples))


def _tone(random: np.random.Generator) -> Floats:
    return np.sin(2 * np.pi * 100 * 40 ** random.random() * _TIMES)


def _beeps(random: np.random.Generator) -> Floats:
    return _tone(random) * (_TIMES * random.uniform(0.5, 4) % 1 < 0.4) + 0.003 * _noise(random)


def _hum(random: np.random.Generator) -> Floats:
    return _note(random.uniform(50, 400), _TIMES, harmonics=12) + random.uniform(0, 0.3) * _noise(random)


def _noise(random: np.random.Generator) -> Floats:
    noise = tilted(random.normal(size=len(_TIMES)), random.uniform(-6, 0))
    return noise / noise.std()


def _music(random: np.random.Generator) -> Floats:
    """A tune, two harmonies and a bass on a pentatonic scale, over a drum."""
    beat_s, root = random.uniform(0.2, 0.5), random.uniform(160, 330)
    beat, since_beat = (_TIMES // beat_s).astype(int), _TIMES % beat_s
    music = 0.5 * _noise(random) * np.exp(-30 * since_beat)
    for octave, beats_held in ((1, 1), (0, 4), (0, 4), (-2, 2)):
        semitones = random.choice([0, 2, 4, 7, 9], beat[-1] + 1)[beat // beats_held]
        since_note = _TIMES % (beat_s * beats_held)
        note = _note(root * 2 ** (octave + semitones / 12), since_note, harmonics=int(random.integers(1, 7)))
        music += note * np.exp(-random.uniform(0.5, 6) * since_note)
    return music


def _note(pitch: float | Floats, times: Floats, harmonics: int) -> Floats:
    return np.sum([np.sin(2 * np.pi * pitch * k * times) / k for k in range(1, harmonics + 1)], axis=0)
