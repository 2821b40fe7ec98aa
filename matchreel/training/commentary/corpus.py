"""Labelled transcripts, made ready for training."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from matchreel.core.series import Floats
from matchreel.datasets.labelled import LabelledRecording
from matchreel.errors import InvalidInput
from matchreel.models.commentary.curves import (
    ANY_HIGHLIGHT,
    AT,
    BLUR_S,
    CLASSES,
    CURVES,
    EDITOR,
    HIGHLIGHT_CLASSES,
    KINDS,
    NEAR,
    NEAR_S,
)
from matchreel.models.commentary.network import BIN_S, WORD_WIDTH
from matchreel.models.commentary.words import Words
from matchreel.training.commentary.asr_noise import AsrNoise
from matchreel.training.commentary.network import EncodedTranscript
from matchreel.training.commentary.vocabulary import asr_noise, choose_words, find_names, word_vectors
from matchreel.transcripts.reading import read_transcript


@dataclass(frozen=True)
class Corpus:
    recordings: list[LabelledRecording]
    durations_s: list[float]
    transcripts: list[EncodedTranscript]
    """These three run side by side."""
    vocabulary: list[str]
    vectors: Floats
    add_noise: AsrNoise

    @classmethod
    def read(cls, recordings: Sequence[LabelledRecording]) -> Self:
        """Recordings with no commentary are left out."""
        heard = [
            (one, cues) for one in recordings if one.transcript and (cues := read_transcript(one.transcript))
        ]
        said: dict[str, str] = defaultdict(str)
        for one, cues in heard:
            said[one.match] += "".join(f"{cue.text} " for cue in cues)
        vocabulary = choose_words(said)
        if len(vocabulary) < WORD_WIDTH:
            raise InvalidInput(f"too little commentary to learn from: only {len(vocabulary) - 1} words recur")
        ids = {word: place for place, word in enumerate(vocabulary)}
        durations_s = [max(cue.end_s for cue in cues) for _, cues in heard]
        transcripts = [
            EncodedTranscript(
                Words.from_cues(cues, ids),
                _targets(one, (np.arange(math.floor(duration_s / BIN_S) + 1) + 0.5) * BIN_S),
                _loss_weights(one),
            )
            for (one, cues), duration_s in zip(heard, durations_s, strict=True)
        ]
        spoken, is_name = (
            np.concatenate([transcript.words.ids for transcript in transcripts]),
            find_names(vocabulary, said),
        )
        vectors = word_vectors(vocabulary, spoken, is_name, WORD_WIDTH)
        add_noise = asr_noise(vocabulary, spoken, is_name, vectors)
        return cls([one for one, _ in heard], durations_s, transcripts, vocabulary, vectors, add_noise)


def _targets(recording: LabelledRecording, times_s: Floats) -> Floats:
    """[time, curve]"""
    wanted = np.zeros((len(times_s), CURVES), np.float32)
    for label in recording.labels:
        away_s = np.abs(times_s - label.time_s)
        for kind in _kinds(label.name):
            wanted[:, AT[kind]] = np.maximum(wanted[:, AT[kind]], np.exp(-0.5 * (away_s / BLUR_S) ** 2))
            wanted[away_s <= NEAR_S, NEAR[kind]] = 1
    for start_s, end_s in recording.editor_cut or ():
        wanted[(start_s <= times_s) & (times_s < end_s), EDITOR] = 1
    return wanted


def _loss_weights(recording: LabelledRecording) -> Floats:
    """[curve]. Throw-ins and the like are there to teach the language of the game."""
    kinds = dict.fromkeys(KINDS, 0.7) | dict.fromkeys(HIGHLIGHT_CLASSES, 1.2)
    kinds |= {"Shots off target": 1, "Goal": 2, ANY_HIGHLIGHT: 1.7}
    at = np.array(list(kinds.values()))
    return np.r_[at, 0.3 * at, 0.5 * (recording.editor_cut is not None)].astype(np.float32)


def _kinds(name: str | None) -> Sequence[str]:
    if name in HIGHLIGHT_CLASSES:
        return name, ANY_HIGHLIGHT
    return [name] if name in CLASSES else []
