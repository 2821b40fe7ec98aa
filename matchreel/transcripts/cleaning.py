"""What Whisper writes that nobody said. Its batched mode applies none of its own checks."""

import re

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
_LONGEST_LOOP_WORDS = 16
_STRETCHED = re.compile(r"(\D{1,4}?)\1{5,}")


def is_invented(text: str, log_probability: float, no_speech_probability: float) -> bool:
    unsure_of_any_speech = no_speech_probability > 0.6 and log_probability < -1
    return bool(unsure_of_any_speech or _STOCK_PHRASES.search(text) or _SOUND_EFFECT.fullmatch(text.strip()))


def without_loops(cues: list[Cue]) -> list[Cue]:
    """Cuts a phrase that repeats on and on, within a cue or across several."""
    said: list[str] = []
    # For each phrase length: how many words in a row have equalled the one that far back.
    echoes = [0] * (_LONGEST_LOOP_WORDS + 1)
    cleaned = []
    for cue in cues:
        kept = []
        for word in _STRETCHED.sub(r"\1" * _REPEATS_KEPT, cue.text).split():
            said.append(re.sub(r"\W", "", word.lower()))
            lengths = range(1, min(len(said), len(echoes)))
            for length in lengths:
                echoes[length] = echoes[length] + 1 if said[-1] == said[-1 - length] else 0
            if all(echoes[length] <= length * (_REPEATS_KEPT - 1) for length in lengths):
                kept.append(word)
        if kept:
            cleaned.append(cue.model_copy(update={"text": " ".join(kept)}))
    return cleaned
