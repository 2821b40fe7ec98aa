"""faster-whisper's model, loaded once a process and called on a batch of windows.

Its BatchedInferencePipeline is not used: it drops a window's last words when no timestamp closes them.
"""

import ctypes
import platform
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from threadpoolctl import threadpool_limits

from matchreel.detection.evidence import Floats
from matchreel.devices import choose_device
from matchreel.media.audio import SAMPLE_RATE
from matchreel.options import Options, WhisperSize
from matchreel.settings import Settings
from matchreel.transcripts.cleaning import is_invented
from matchreel.weights.catalog import whisper_folder, whisper_size


class Phrase(NamedTuple):
    start_s: float
    end_s: float
    text: str


def whisper_device() -> str:
    return choose_device(ctranslate2.get_cuda_device_count() > 0)


def load_whisper(options: Options) -> WhisperModel:
    device = whisper_device()
    return _load(whisper_size(options, device), device)


@lru_cache(maxsize=2)
def _load(size: WhisperSize, device: str) -> WhisperModel:
    folder = str(whisper_folder(size))
    # The mel product rounds differently on more threads, and that is enough to change the words.
    threadpool_limits(1, user_api="blas")
    if device == "cuda":
        return WhisperModel(folder, device, compute_type="float16")
    _keep_freed_memory()
    # Decoding is many small products, which do not spread well: a batch for each core is faster.
    return WhisperModel(folder, device, compute_type="int8", cpu_threads=1, num_workers=Settings().threads)


def _keep_freed_memory() -> None:
    """glibc returns each layer's buffers, and faulting them in again takes 40% of the encoder's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, arena_max = -1, -4, -8  # malloc.h
        for setting, value in ((trim_threshold, 2**28), (mmap_max, 0), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(setting, value)


def _encode(model: WhisperModel, features: list[Floats]) -> ctranslate2.StorageView:
    if model.model.device == "cuda":
        return model.encode(np.stack(features))
    # On a CPU, a batch only multiplies the memory.
    return ctranslate2.StorageView.from_array(
        np.concatenate([np.array(model.encode(one)) for one in features])
    )


def hear(model: WhisperModel, language: str | None, sounds: list[Floats]) -> Iterator[list[Phrase]]:
    """The phrases in each sound of up to 30 s."""
    task = "transcribe" if language == "en" else "translate"
    tokenizer, mel = Tokenizer(model.hf_tokenizer, True, task, language), model.feature_extractor
    # Padded with true silence, which tells Whisper that the last sentence is over.
    features = [
        mel(np.pad(sound, (0, mel.n_samples - len(sound))))[:, : mel.nb_max_frames] for sound in sounds
    ]
    results = model.model.generate(
        _encode(model, features),
        [tokenizer.sot_sequence] * len(sounds),
        beam_size=1,
        # A loop would use up the window's tokens, and lose all that is said after it.
        no_repeat_ngram_size=6,
        return_scores=True,
        return_no_speech_prob=True,
    )
    for sound, result in zip(sounds, results, strict=True):
        phrases = _phrases(result.sequences_ids[0], tokenizer, model.time_precision, len(sound) / SAMPLE_RATE)
        yield [one for one in phrases if not is_invented(one.text, result.scores[0], result.no_speech_prob)]


def _phrases(tokens: list[int], tokenizer: Tokenizer, tick_s: float, length_s: float) -> Iterator[Phrase]:
    start_s, words = 0.0, list[int]()
    for token in [*tokens, tokenizer.timestamp_begin + round(length_s / tick_s)]:
        if token < tokenizer.timestamp_begin:
            words.append(token)
            continue
        end_s = (token - tokenizer.timestamp_begin) * tick_s
        if words and start_s < length_s:
            yield Phrase(start_s, end_s, tokenizer.decode(words))
        start_s, words = end_s, []
