"""The gpu queue's models on CUDA against the CPU, once loaded: their time, and how far their answers agree.

python -m benchmarks.speed.devices SOUND.wav STILLS [--whisper SIZE]

SOUND.wav is mono at 16 kHz, and STILLS a folder of JPEG files. Both are repeated to a chunk's length.
"""

import argparse
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein
from scipy.io import wavfile

from matchreel.media.audio import SAMPLE_RATE
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH
from matchreel.models.files import Models
from matchreel.models.windows import WINDOW_S
from matchreel.options import WhisperSize

_WINDOWS, _WHISPER_WINDOWS = 480, 18


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The median of three runs, after one that loads the model."""
    answer, seconds = work(), []
    for _ in range(3):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), answer


def _run_on(device: str, sound: Path, stills: Path, size: WhisperSize) -> dict[str, tuple[float, Any]]:
    os.environ["MATCHREEL_DEVICE"] = device
    from matchreel.models import audio_cnn, video_cnn, whisper

    samples, models = wavfile.read(sound)[1].astype(np.float32) / 2**15, Models(None)
    sounds = np.resize(samples, (_WINDOWS, WINDOW_S * SAMPLE_RATE))
    frames = [
        Image.open(it).convert("L").resize((FRAME_WIDTH, FRAME_HEIGHT)) for it in sorted(stills.glob("*.jpg"))
    ]
    stacks = np.resize(np.array(frames), (_WINDOWS, WINDOW_S, FRAME_HEIGHT, FRAME_WIDTH))
    model, prompt = whisper.load_whisper(size), whisper.Prompt("en", False, False, "")
    speech = [whisper.to_sound(model, it) for it in np.resize(samples, (_WHISPER_WINDOWS, 30 * SAMPLE_RATE))]
    return {
        "audio CNN": _timed(lambda: audio_cnn.score_sounds(sounds, models)),
        "video CNN": _timed(lambda: video_cnn.score_embeddings(video_cnn.embed(stacks), models)),
        f"Whisper {size}": _timed(
            lambda: " ".join(it.text for each in whisper.transcribe(model, prompt, speech) for it in each)
        ),
    }


def _difference(first: Any, second: Any) -> str:
    if isinstance(first, str):
        words = first.lower().split(), second.lower().split()
        return f"{Levenshtein.normalized_distance(*words):.0%} of {len(words[0])} words differ"
    return f"scores differ by {np.abs(first - second).max():.4f} at most"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sound", type=Path)
    parser.add_argument("stills", type=Path)
    parser.add_argument("--whisper", default="base")
    given, runs = parser.parse_args(), {}
    for device in ("cuda", "cpu"):
        # A process chooses its device once.
        with multiprocessing.get_context("spawn").Pool(1) as process:
            runs[device] = process.apply(_run_on, (device, given.sound, given.stills, given.whisper))
    for name, (cuda_s, on_cuda) in runs["cuda"].items():
        cpu_s, on_cpu = runs["cpu"][name]
        print(f"{name}: {cuda_s:.3f} s on CUDA, {cpu_s:.3f} s on the CPU; {_difference(on_cpu, on_cuda)}")


if __name__ == "__main__":
    main()
