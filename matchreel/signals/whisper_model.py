"""faster-whisper, loaded once a process."""

from functools import lru_cache

import ctranslate2
from faster_whisper import WhisperModel

from matchreel.devices import choose_device
from matchreel.options import Options, WhisperSize
from matchreel.settings import Settings
from matchreel.weights.catalog import whisper_folder, whisper_size


def whisper_device() -> str:
    return choose_device(ctranslate2.get_cuda_device_count() > 0)


def load_whisper(options: Options) -> WhisperModel:
    device = whisper_device()
    return _load(whisper_size(options, device), device)


@lru_cache(maxsize=2)
def _load(size: WhisperSize, device: str) -> WhisperModel:
    folder = str(whisper_folder(size))
    if device == "cuda":
        return WhisperModel(folder, device, compute_type="float16")
    # Decoding is many small products, which do not spread well: a batch for each core is faster.
    return WhisperModel(folder, device, compute_type="int8", cpu_threads=1, num_workers=Settings().threads)
