"""Labelled transcripts, made ready for training."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from matchreel.core.series import Floats
from matchreel.datasets.labelled import LabelledRecording
from matchreel.errors import InvalidInput
from matchreel.models.commentary.network import BIN_S, WORD_WIDTH
from matchreel.models.commentary.words import Words, tokenize
from matchreel.training.commentary.alignment import translation_shares
from matchreel.training.commentary.asr_noise import AsrNoise
from matchreel.training.commentary.network import EncodedTranscript
from matchreel.training.commentary.targets import loss_weights, targets
from matchreel.training.commentary.vocabulary import (
    asr_noise,
    choose_entries,
    choose_words,
    find_names,
    word_vectors,
)
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import read_transcript

# With fewer, too few of a language's words recur, and it is better translated.
LEAST_MATCHES_FOR_LANGUAGE = 10


class Telling(NamedTuple):
    """A recording's commentary in one language."""

    recording: LabelledRecording
    language: str
    cues: list[Cue]

    @property
    def duration_s(self) -> float:
        return max(cue.end_s for cue in self.cues)


@dataclass(frozen=True)
class Corpus:
    tellings: list[Telling]
    transcripts: list[EncodedTranscript]
    """These two run side by side."""
    vocabulary: list[str]
    vectors: Floats
    add_noise: AsrNoise

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(it.language for it in self.tellings))

    @classmethod
    def read(cls, recordings: Sequence[LabelledRecording]) -> Self:
        """Recordings with no commentary are left out."""
        english = [
            Telling(one, "en", cues)
            for one in recordings
            if one.transcript and (cues := read_transcript(one.transcript))
        ]
        said = _said_by_match(english)
        known = choose_words(said)
        if len(known) < WORD_WIDTH:
            raise InvalidInput(f"too little commentary to learn from: only {len(known) - 1} words recur")
        originals = dict(_originals([it.recording for it in english]))
        vocabulary = list(
            dict.fromkeys([*known, *(it for own in originals.values() for it in _entries(own))])
        )
        ids = {word: place for place, word in enumerate(vocabulary)}
        tellings = [*english, *(it for own in originals.values() for it in own)]
        words = {
            (it.recording.name, it.language): Words.from_cues(it.cues, ids, it.language) for it in tellings
        }
        spoken = np.concatenate([words[it.recording.name, "en"].ids for it in english])
        vectors, is_name = np.zeros((len(ids), WORD_WIDTH), np.float32), np.zeros(len(ids), bool)
        is_name[: len(known)] = find_names(known, said)
        vectors[: len(known)] = word_vectors(known, spoken, is_name[: len(known)], WORD_WIDTH)
        for language, own in originals.items():
            pairs = [(words[it.recording.name, language], words[it.recording.name, "en"]) for it in own]
            shares = translation_shares(pairs, len(ids))[len(known) :]
            vectors[len(known) :] += shares @ vectors
            is_name[len(known) :] |= shares @ is_name > 0.5
        vectors = vectors.astype(np.float16).astype(np.float32)  # As they will be stored.
        add_noise = asr_noise(vocabulary, np.concatenate([it.ids for it in words.values()]), is_name, vectors)
        transcripts = [_encoded(it, words[it.recording.name, it.language]) for it in tellings]
        return cls(tellings, transcripts, vocabulary, vectors, add_noise)


def _originals(recordings: Sequence[LabelledRecording]) -> Iterator[tuple[str, list[Telling]]]:
    by_language = defaultdict(list)
    for one in recordings:
        path = dict(one.other_transcripts).get("original")
        if path and one.language and one.language != "en" and (cues := read_transcript(path)):
            by_language[one.language].append(Telling(one, one.language, cues))
    for language, own in sorted(by_language.items()):
        if len({it.recording.match for it in own}) >= LEAST_MATCHES_FOR_LANGUAGE:
            yield language, own


def _said_by_match(tellings: Sequence[Telling]) -> dict[str, str]:
    said: dict[str, str] = defaultdict(str)
    for it in tellings:
        said[it.recording.match] += "".join(f"{cue.text} " for cue in it.cues)
    return said


def _entries(tellings: Sequence[Telling]) -> list[str]:
    language = tellings[0].language
    said = [set(filter(str.isalpha, tokenize(it, language))) for it in _said_by_match(tellings).values()]
    return choose_entries(said, language, stems=True)


def _encoded(telling: Telling, words: Words) -> EncodedTranscript:
    times_s = (np.arange(math.floor(telling.duration_s / BIN_S) + 1) + 0.5) * BIN_S
    one = telling.recording
    goals_s = tuple(it.time_s for it in one.labels if it.name == "Goal")
    return EncodedTranscript(words, targets(one, times_s), loss_weights(one), goals_s)
