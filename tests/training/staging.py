"""Synthetic recordings and evidence whose highlights lie where the test says."""

import subprocess
import wave

import numpy as np

from matchreel.datasets.labelled import Label, LabelledEvidence
from matchreel.evaluation.outcomes import count_model_hits
from matchreel.evaluation.scoring import figures
from matchreel.evidence import Evidence
from matchreel.media.audio import SAMPLE_RATE

BLAST_S = 10


def write_sound(path, seconds, blasts=(), seed=0):
    """A murmur, with a loud warbling siren for each highlight."""
    random = np.random.default_rng(seed)
    times = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    samples = 0.02 * np.convolve(random.normal(size=len(times)), np.ones(8) / 4, "same")
    siren = np.sin(2 * np.pi * 1100 * times + 150 * np.sin(2 * np.pi * 2 * times))
    for start_s in blasts:
        samples += 0.3 * siren * ((times >= start_s) & (times < start_s + BLAST_S))
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def write_video(path, seconds, blasts=(), seed=0):
    """The same sound, under colour bars that get a grid for each highlight."""
    sound = write_sound(path.with_suffix(".wav"), seconds, blasts, seed)
    during = "+".join(f"between(t,{start_s},{start_s + BLAST_S - 0.5})" for start_s in blasts) or "0"
    picture = f"testsrc2=s=160x96:r=1:d={seconds},drawgrid=w=12:h=12:t=3:c=white:enable='{during}'"
    inputs = ["-f", "lavfi", "-i", picture, "-i", sound]
    codecs = ["-c:v", "libx264", "-preset", "ultrafast", "-g", "1", "-c:a", "copy"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *codecs, path], check=True)
    sound.unlink()
    return path


def staged_match(number, signals=("loudness", "yamnet"), duration_s=900):
    """A dunk stirs both signals, a block stirs them less, and a jingle (no highlight) only loudness."""
    random = np.random.default_rng(number)
    curves = {signal: random.uniform(0, 0.2, duration_s) for signal in ("loudness", "yamnet")}
    kinds = [("Slam dunk", 0.8, 0.8), ("Block", 0.5, 0.4), (None, 0.5, 0)]
    labels = []
    for place, second in enumerate(np.arange(40, duration_s - 40, 70) + random.integers(20)):
        name, loudness, yamnet = kinds[place % 3]
        curves["loudness"][second : second + 7] += loudness
        curves["yamnet"][second : second + 7] += yamnet
        if name:
            labels.append(Label(name, float(second), float(second)))
    series = {signal: {"score": curves[signal]} for signal in signals}
    return LabelledEvidence(f"match {number}", Evidence(duration_s, series, []), labels)


def score_model(labelled, options, models):
    return figures([count_model_hits(labelled, options, models)])
