"""What matchreel is timed against. Each runs in a process of its own: baselines.py plain|peer MATCH"""

import subprocess
import sys

import numpy as np

from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH
from matchreel.models import catalog, hub
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.recipes import COSTA_BLOCK_S, RECIPES
from matchreel.settings import get_settings


def _whisper_folder() -> str:
    return str(catalog.whisper_folder(catalog.whisper_size(Options(), "cpu")))


def samples(match: str) -> Floats:
    """faster-whisper's own reader fails with PyAV 19."""
    decode = [
        "ffmpeg",
        "-v",
        "error",
        "-i",
        match,
        "-vn",
        "-ac",
        "1",
        "-ar",
        str(SAMPLE_RATE),
        "-f",
        "f32le",
        "-",
    ]
    return np.frombuffer(subprocess.check_output(decode), np.float32)


def peer(match: str) -> None:
    """faster-whisper's batched transcription, and nothing else."""
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    model = WhisperModel(_whisper_folder(), "cpu", compute_type="int8", cpu_threads=get_settings().threads)
    segments, _ = BatchedInferencePipeline(model).transcribe(samples(match), beam_size=1, vad_filter=True)
    assert list(segments)


def plain(match: str) -> None:
    """Both papers' signals, each got in the obvious way. Their last steps take no time, and are left out."""
    import tensorflow as tf
    from faster_whisper import WhisperModel
    from transformers import pipeline

    from matchreel.models import audio_cnn, video_cnn
    from matchreel.models.yamnet import FRAME_HOP, FRAME_LENGTH

    sound, block = samples(match), int(COSTA_BLOCK_S * SAMPLE_RATE)
    whisper = WhisperModel(_whisper_folder(), "cpu", compute_type="int8", cpu_threads=get_settings().threads)
    large = hub.hub_folder(catalog.zero_shot_repository(Options(recipe="costa")))
    classify = pipeline("zero-shot-classification", model=str(large), dtype="float32", device="cpu")
    asked = RECIPES["costa"].descriptions
    assert asked
    for start in range(0, len(sound), block):
        segments, _ = whisper.transcribe(sound[start : start + block], language="en")
        if text := "".join(segment.text for segment in segments):
            classify(text, [*asked.highlights, *asked.ordinary], hypothesis_template=f"{asked.opening} {{}}")

    yamnet = tf.lite.Interpreter(str(catalog.yamnet_file()))
    yamnet.allocate_tensors()
    for start in range(0, len(sound) - FRAME_LENGTH, FRAME_HOP):
        yamnet.set_tensor(yamnet.get_input_details()[0]["index"], sound[start : start + FRAME_LENGTH])
        yamnet.invoke()

    grey = [
        "-an",
        "-vf",
        f"fps=1,scale={FRAME_WIDTH}:{FRAME_HEIGHT}",
        "-pix_fmt",
        "gray",
        "-f",
        "rawvideo",
        "-",
    ]
    pixels = subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", "-i", match, *grey])
    frames, models = np.frombuffer(pixels, np.uint8).reshape(-1, FRAME_HEIGHT, FRAME_WIDTH), Models()
    for second in range(min(len(frames), len(sound) // SAMPLE_RATE) - 4):
        audio_cnn.score_sounds(sound[None, second * SAMPLE_RATE : (second + 5) * SAMPLE_RATE], models)
        video_cnn.score_embeddings(video_cnn.embed(frames[None, second : second + 5]), models)


if __name__ == "__main__":
    {"plain": plain, "peer": peer}[sys.argv[1]](sys.argv[2])
