"""faster-whisper's model, loaded once a process and called on a batch of windows.

It is seldom asked for timestamps, which cost it words and time. Its words are aligned afterwards.
"""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio
from faster_whisper.vad import get_vad_model
from threadpoolctl import threadpool_limits

from matchreel.core.batching import in_batches
from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE
from matchreel.models.catalog import whisper_folder
from matchreel.models.devices import whisper_device
from matchreel.options import WhisperSize
from matchreel.settings import get_settings
from matchreel.transcripts.cleaning import is_invented, is_recited
from matchreel.transcripts.phrasing import Phrase, phrases_of

# A chunk that is all speech has 18 windows.
_BATCH_WINDOWS = {"cpu": 9, "cuda": 18}
_WORTH_HEARING_S, _WORTH_HEARING_SPEECH_S = 3, 1.5
# How well its text compresses. This is Whisper's own bar.
_BABBLING = 2.4
_GIVING_UP_TOKENS = 2
_VOICE_FRAME, _FAINT_VOICE = 512, 0.2
# A few words, or a shout, can sound like any language.
_SURE_OF_LANGUAGE, _ENOUGH_TO_TELL_S = 0.9, 8
# One in this many of the encoder's frames tells the language and the words' times as well as all of them do.
_THINNING = 4


class Prompt(NamedTuple):
    language: str | None
    may_switch: bool
    """Whether a window that is clearly in another language is heard in that one."""
    translate: bool
    hotwords: str
    timestamps: bool = False


class Sound(NamedTuple):
    """Up to 30 s."""

    samples: Floats
    spectrogram: Floats

    @property
    def length_s(self) -> float:
        return len(self.samples) / SAMPLE_RATE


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


def _encode(model: WhisperModel, features: list[Floats]) -> Floats:
    """[window, frame, channel]"""
    # On a CPU, a batch only multiplies the memory.
    batches = [features] if model.model.device == "cuda" else [[one] for one in features]
    views = (ctranslate2.StorageView.from_array(np.stack(batch)) for batch in batches)
    return np.concatenate([np.array(model.model.encode(view, to_cpu=True)) for view in views])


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
    again = [
        (phrases, first / SAMPLE_RATE, to_sound(model, sound.samples[first:last]))
        for phrases, sound in zip(heard, sounds, strict=True)
        for first, last in _to_hear_again(phrases, sound)
    ]
    for (phrases, from_s, _), more in zip(again, decode([part for *_, part in again]), strict=True):
        phrases[:] = [it for it in phrases if from_s and it.end_s <= from_s + 1 / SAMPLE_RATE]
        phrases += (Phrase(from_s + start_s, from_s + end_s, text) for start_s, end_s, text in more)
    return heard


def _to_hear_again(phrases: list[Phrase], sound: Sound) -> list[tuple[int, int]]:
    """Stretches of its samples, whose words then replace those from there on."""
    length, text = len(sound.samples), " ".join(it.text for it in phrases)
    # It babbles on some windows, and seldom on both of their halves.
    if get_compression_ratio(text) > _BABBLING and sound.length_s >= 2 * _WORTH_HEARING_S:
        return [(0, length // 2), (length // 2, length)]
    # It may stop at a pause, or run out of tokens.
    if phrases and _is_worth_hearing(sound.samples[(end := int(phrases[-1].end_s * SAMPLE_RATE)) :]):
        return [(end, length)]
    return []


def _is_worth_hearing(samples: Floats) -> bool:
    """It costs as much as a full window, and the voice detector next to nothing."""
    if len(samples) < _WORTH_HEARING_S * SAMPLE_RATE:
        return False
    spoken = get_vad_model()(samples[len(samples) % _VOICE_FRAME :]) > _FAINT_VOICE
    return bool(spoken.sum() * _VOICE_FRAME >= _WORTH_HEARING_SPEECH_S * SAMPLE_RATE)


def _language(model: WhisperModel, prompt: Prompt, sound: Sound, encoded: Floats) -> str | None:
    if prompt.may_switch and model.model.is_multilingual and sound.length_s >= _ENOUGH_TO_TELL_S:
        token, probability = model.model.detect_language(_thinned(encoded))[0][0]
        if probability >= _SURE_OF_LANGUAGE:
            return token.strip("<|>")
    return prompt.language


def _tokenizer(model: WhisperModel, prompt: Prompt, language: str | None) -> Tokenizer:
    task = "translate" if prompt.translate and language != "en" else "transcribe"
    return Tokenizer(model.hf_tokenizer, model.model.is_multilingual, task, language)


def _decode(model: WhisperModel, prompt: Prompt, sounds: list[Sound]) -> Iterator[list[Phrase]]:
    encoded = _encode(model, [sound.spectrogram for sound in sounds])
    tokenizers = [
        _tokenizer(model, prompt, _language(model, prompt, *it)) for it in zip(sounds, encoded, strict=True)
    ]
    results = model.model.generate(
        ctranslate2.StorageView.from_array(encoded),
        [
            model.get_prompt(
                tokenizer, [], without_timestamps=not prompt.timestamps, hotwords=prompt.hotwords or None
            )
            for tokenizer in tokenizers
        ],
        beam_size=1,
        # A loop would use up the window's tokens, and lose all that is said after it.
        no_repeat_ngram_size=6,
        return_scores=True,
        return_no_speech_prob=True,
    )
    for sound, frames, tokenizer, result in zip(sounds, encoded, tokenizers, results, strict=True):
        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        if is_recited(tokenizer.decode(tokens), prompt.hotwords):
            # The names took the place of what was said.
            yield from _decode(model, prompt._replace(hotwords=""), [sound])
        elif len(tokens) <= _GIVING_UP_TOKENS and not prompt.timestamps and _is_worth_hearing(sound.samples):
            # After a noisy start it may say "the" and stop. A timestamp lets it pass over the noise.
            yield from _decode(model, prompt._replace(timestamps=True), [sound])
        else:
            phrases = phrases_of(_timed_words(model, tokenizer, tokens, frames, sound.length_s))
            said = (it for it in phrases if not it.is_too_fast)
            yield [it for it in said if not is_invented(it.text, result.scores[0], result.no_speech_prob)]


def _timed_words(
    model: WhisperModel, tokenizer: Tokenizer, tokens: list[int], encoded: Floats, length_s: float
) -> Iterator[Phrase]:
    """By where the decoder looks as it says each one."""
    if not tokens:
        return
    tick_s = _THINNING * model.time_precision
    # It counts the spectrogram's frames, which are two to each of the encoder's.
    frames = 2 * math.ceil(length_s / tick_s)
    (path,) = model.model.align(
        _thinned(encoded), tokenizer.sot_sequence, [tokens], frames, median_filter_width=1
    )
    places, ticks = np.array(path.alignments).T
    texts, pieces = tokenizer.split_to_word_tokens(tokens)
    firsts = places.searchsorted(np.cumsum([0, *map(len, pieces)]))
    edges_s = (ticks[firsts] * tick_s).clip(0, length_s).tolist()
    yield from map(Phrase, edges_s[:-1], edges_s[1:], texts, strict=True)


def _thinned(encoded: Floats) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(encoded[None, ::_THINNING]))
