"""faster-whisper's model, loaded once a process and called on a batch of windows.

Its BatchedInferencePipeline is not used: it drops a window's last words when no timestamp closes them.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from threadpoolctl import threadpool_limits

from matchreel.core.batching import in_batches
from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE
from matchreel.models.catalog import whisper_folder
from matchreel.models.devices import whisper_device
from matchreel.options import WhisperSize
from matchreel.settings import get_settings
from matchreel.transcripts.cleaning import is_invented, is_recited

# A chunk that is all speech has 18 windows.
_BATCH_WINDOWS = {"cpu": 9, "cuda": 18}
_WORTH_HEARING_S = 3
# A few words, or a shout, can sound like any language.
_SURE_OF_LANGUAGE, _ENOUGH_TO_TELL_S = 0.9, 8


class Prompt(NamedTuple):
    language: str | None
    may_switch: bool
    """Whether a window that is clearly in another language is heard in that one."""
    translate: bool
    hotwords: str


class Phrase(NamedTuple):
    start_s: float
    end_s: float
    text: str


class Sound(NamedTuple):
    """Up to 30 s."""

    samples: Floats
    spectrogram: Floats


def load_whisper(size: WhisperSize) -> WhisperModel:
    return _load(size, whisper_device())


@lru_cache(maxsize=2)
def _load(size: WhisperSize, device: str) -> WhisperModel:
    folder = str(whisper_folder(size))
    # The mel product rounds differently on more threads, and that is enough to change the words.
    threadpool_limits(1, user_api="blas")
    if device == "cuda":
        return WhisperModel(folder, device, compute_type="float16")
    # Decoding is many small products, which do not spread well: a batch for each core is faster.
    return WhisperModel(
        folder, device, compute_type="int8", cpu_threads=1, num_workers=get_settings().threads
    )


def _encode(model: WhisperModel, features: list[Floats]) -> ctranslate2.StorageView:
    if model.model.device == "cuda":
        return model.encode(np.stack(features))
    # On a CPU, a batch only multiplies the memory.
    return ctranslate2.StorageView.from_array(
        np.concatenate([np.array(model.encode(one)) for one in features])
    )


def worker_count(model: WhisperModel) -> int:
    """How many threads may usefully call it at once."""
    return model.model.num_workers


def to_sound(model: WhisperModel, samples: Floats) -> Sound:
    mel = model.feature_extractor
    # Padded with true silence, which tells Whisper that the last sentence is over.
    return Sound(samples, mel(np.pad(samples, (0, mel.n_samples - len(samples))))[:, : mel.nb_max_frames])


def language_of(model: WhisperModel, samples: Floats) -> tuple[str, float]:
    """Its code and probability."""
    if not model.model.is_multilingual:
        return "en", 1
    return model.detect_language(features=to_sound(model, samples).spectrogram)[:2]


def transcribe(model: WhisperModel, prompt: Prompt, sounds: list[Sound]) -> list[list[Phrase]]:
    """The phrases in each sound."""
    decode = partial(in_batches, partial(_decode, model, prompt), size=_BATCH_WINDOWS[model.model.device])
    heard = decode(sounds)
    # Whisper may stop before a sentence that it expects to run past the window.
    unfinished = [
        (phrases, to_sound(model, rest))
        for phrases, sound in zip(heard, sounds, strict=True)
        if phrases
        and len(rest := sound.samples[int(phrases[-1].end_s * SAMPLE_RATE) :])
        > _WORTH_HEARING_S * SAMPLE_RATE
    ]
    for (phrases, _), more in zip(unfinished, decode([rest for _, rest in unfinished]), strict=True):
        from_s = phrases[-1].end_s
        phrases += (Phrase(from_s + start_s, from_s + end_s, text) for start_s, end_s, text in more)
    return heard


def _languages(
    model: WhisperModel, prompt: Prompt, sounds: list[Sound], encoded: ctranslate2.StorageView
) -> list[str | None]:
    languages = [prompt.language] * len(sounds)
    may_switch = prompt.may_switch and model.model.is_multilingual
    for place, ranked in enumerate(model.model.detect_language(encoded) if may_switch else ()):
        token, probability = ranked[0]
        if probability >= _SURE_OF_LANGUAGE and len(sounds[place].samples) >= _ENOUGH_TO_TELL_S * SAMPLE_RATE:
            languages[place] = token.strip("<|>")
    return languages


def _tokenizer(model: WhisperModel, prompt: Prompt, language: str | None) -> Tokenizer:
    task = "translate" if prompt.translate and language != "en" else "transcribe"
    return Tokenizer(model.hf_tokenizer, model.model.is_multilingual, task, language)


def _decode(model: WhisperModel, prompt: Prompt, sounds: list[Sound]) -> Iterator[list[Phrase]]:
    encoded = _encode(model, [sound.spectrogram for sound in sounds])
    tokenizers = [_tokenizer(model, prompt, it) for it in _languages(model, prompt, sounds, encoded)]
    results = model.model.generate(
        encoded,
        [model.get_prompt(tokenizer, [], hotwords=prompt.hotwords or None) for tokenizer in tokenizers],
        beam_size=1,
        # A loop would use up the window's tokens, and lose all that is said after it.
        no_repeat_ngram_size=6,
        return_scores=True,
        return_no_speech_prob=True,
    )
    for sound, tokenizer, result in zip(sounds, tokenizers, results, strict=True):
        length_s = len(sound.samples) / SAMPLE_RATE
        phrases = list(_phrases(result.sequences_ids[0], tokenizer, model.time_precision, length_s))
        if any(is_recited(one.text, prompt.hotwords) for one in phrases):
            # The names took the place of what was said.
            yield from _decode(model, prompt._replace(hotwords=""), [sound])
        else:
            yield [it for it in phrases if not is_invented(it.text, result.scores[0], result.no_speech_prob)]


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
