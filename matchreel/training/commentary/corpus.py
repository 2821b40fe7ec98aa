"""Labelled transcripts, made ready for training."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from matchreel.core.series import Floats
from matchreel.datasets.labelled import Recording
from matchreel.errors import InvalidInput
from matchreel.models.commentary.curves import loss_weights, targets
from matchreel.models.commentary.network import BIN_S, WORD_WIDTH
from matchreel.models.commentary.vocabulary import choose_words, find_names, mishearing_of, word_vectors
from matchreel.models.commentary.words import Words
from matchreel.training.commentary.asr_noise import Mishearing
from matchreel.training.commentary.network_training import Lesson
from matchreel.transcripts.reading import read_transcript


@dataclass(frozen=True)
class Corpus:
    recordings: list[Recording]
    durations_s: list[float]
    lessons: list[Lesson]
    """These three run side by side."""
    vocabulary: list[str]
    vectors: Floats
    mishear: Mishearing

    @classmethod
    def read(cls, recordings: Sequence[Recording]) -> Self:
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
        lessons = [
            Lesson(
                Words.from_cues(cues, ids),
                targets(one, (np.arange(math.floor(duration_s / BIN_S) + 1) + 0.5) * BIN_S),
                loss_weights(one),
            )
            for (one, cues), duration_s in zip(heard, durations_s, strict=True)
        ]
        spoken, is_name = (
            np.concatenate([lesson.words.ids for lesson in lessons]),
            find_names(vocabulary, said),
        )
        vectors = word_vectors(vocabulary, spoken, is_name, WORD_WIDTH)
        mishear = mishearing_of(vocabulary, spoken, is_name, vectors)
        return cls([one for one, _ in heard], durations_s, lessons, vocabulary, vectors, mishear)

    def folds(self, count: int) -> list[int]:
        """For each recording. Matches are dealt out in turn, so that each fold has every league."""
        places = {
            match: place for place, match in enumerate(dict.fromkeys(one.match for one in self.recordings))
        }
        return [places[one.match] % count for one in self.recordings]
