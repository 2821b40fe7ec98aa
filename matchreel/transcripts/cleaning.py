"""What Whisper writes that nobody said. Its batched mode applies none of its own checks."""

import re
from itertools import compress, groupby

import numpy as np

from matchreel.transcripts.cues import Cue

# Learned from subtitled videos, and written over music and crowd noise.
_STOCK_PHRASES = re.compile(
    r"thank(s| you)( so much| very much)? for watching|(please|like and|forget to) subscribe|"
    r"subscribe to (my|the|our) channel|subtitle[sd] (by|made by)|amara\.org|see you in the next video",
    re.IGNORECASE,
)
_SOUND_EFFECT = re.compile(r"[\[(*♪][^\])*]*[\])*♪]?|\W*")
# Three, since "goal, goal, goal" is real and tells much.
_REPEATS_KEPT = 3
_LONGEST_LOOP_WORDS = 64
_LONG_LOOP_S = 60
_LONGEST_PASSING_MOVE = 4
"""In players, as a commentator lists them in one phrase."""
_NOT_A_LETTER = re.compile(r"\W")
_STRETCHED = re.compile(r"(\D{1,4}?)\1{5,}")


def is_invented(text: str, log_probability: float, no_speech_probability: float) -> bool:
    unsure_of_any_speech = no_speech_probability > 0.6 and log_probability < -1
    return bool(unsure_of_any_speech or _STOCK_PHRASES.search(text) or _SOUND_EFFECT.fullmatch(text.strip()))


def is_recited(text: str, prompt: str) -> bool:
    """Over noise, Whisper reads out its prompt's list of names, or stammers on one."""
    return any(_is_a_list(sentence, prompt) for sentence in re.split(r"(?<=\w\w[.!?])\s", text))


def _is_a_list(text: str, prompt: str) -> bool:
    names = [name.strip() for name in text.strip(" ,.").split(",")]
    listed = sum(bool(name) and name in prompt for name in names)
    if listed >= max(_LONGEST_PASSING_MOVE + 1, len(names) / 2):
        return True
    if len(names) < 2 or listed < len(names):
        return False
    return ", ".join(names) in prompt or (len(set(names)) == 1 and text.rstrip().endswith(","))


def without_loops(cues: list[Cue]) -> list[Cue]:
    """Cuts a phrase that repeats on and on, within a cue or across several."""
    return [
        cue if text == cue.text else cue.model_copy(update={"text": text})
        for cue, text in zip(cues, _unlooped_texts(cues), strict=True)
        if text
    ]


def without_long_loops(cues: list[Cue]) -> list[Cue]:
    """Leaves out only the loops that last over a minute."""
    kept = []
    for is_loop, group in groupby(zip(cues, _unlooped_texts(cues), strict=True), lambda pair: not pair[1]):
        run = [cue for cue, _ in group]
        if not (is_loop and run[-1].end_s - run[0].start_s > _LONG_LOOP_S):
            kept += run
    return kept


def _unlooped_texts(cues: list[Cue]) -> list[str]:
    texts = [_STRETCHED.sub(r"\1" * _REPEATS_KEPT, cue.text) for cue in cues]
    numbers: dict[str, int] = {}
    spellings = (_NOT_A_LETTER.sub("", word) for text in texts for word in text.lower().split())
    said = np.fromiter((numbers.setdefault(spelling, len(numbers)) for spelling in spellings), np.int32)
    kept = np.ones(len(said), bool)
    for length in range(1, min(_LONGEST_LOOP_WORDS, len(said) // _REPEATS_KEPT) + 1):
        # How many words in a row have equalled the one that far back.
        places = np.arange(len(said) - length)
        echoes = places - np.maximum.accumulate(np.where(said[length:] == said[:-length], -1, places))
        kept[length:] &= echoes <= length * (_REPEATS_KEPT - 1)
    keeps = iter(kept)
    return [" ".join(compress(text.split(), keeps)) for text in texts]
