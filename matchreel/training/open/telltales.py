"""Counts the words that tell each event from its sport's others: rare ones are too few for the networks."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from matchreel.models.commentary.words import UNKNOWN, Words
from matchreel.models.open_commentary.manifest import Telltales
from matchreel.models.open_commentary.model import TOLD_S
from matchreel.training.open.matches import Match, Style
from matchreel.training.open.script import Voice
from matchreel.training.open.vocabulary import Vocabulary

_AS_WRITTEN = Style(unscripted=(0, 0), kept=(1,), plain=1, jargon=0)
_SECONDS_AN_EVENT = 3000
# Added to each share, so that a word has to be both common in its event and rare in the others.
_SMOOTHING = 0.04
_LEAST_LOG_ODDS = 0.7


def find_telltales(voices: Sequence[Voice], vocabulary: Vocabulary, seed: int) -> dict[str, Telltales]:
    """By sport."""
    found: dict[str, Telltales] = {voice.sport: defaultdict(dict) for voice in voices}
    entries = list(vocabulary.ids)
    for voice in voices:
        shares = _shares(voice, vocabulary, Random(seed))
        for event, own in shares.items():
            others = [it for name, it in shares.items() if name != event]
            for word, share in own.items() if others else ():
                elsewhere = sum(it.get(word, 0) for it in others) / len(others)
                odds = round(math.log((share + _SMOOTHING) / (elsewhere + _SMOOTHING)), 2)
                if odds >= found[voice.sport][event].get(entries[word], _LEAST_LOG_ODDS):
                    found[voice.sport][event][entries[word]] = odds
    return found


def _shares(voice: Voice, vocabulary: Vocabulary, random: Random) -> dict[str, dict[int, float]]:
    """By event: the share of them at which each word is said."""
    scenes = [scene for scene in voice.scenes if "@" in str(scene)]
    if len(scenes) < 2:
        return {}
    eventful = replace(voice, scenes=scenes, rates=[1] * len(scenes))
    match = Match(eventful, _AS_WRITTEN, vocabulary.common[voice.language], random).play(
        _SECONDS_AN_EVENT * len(scenes)
    )
    words = Words.from_cues(match.cues, vocabulary.ids, voice.language)
    said: dict[str, Counter[int]] = defaultdict(Counter)
    for time_s, event in match.events:
        said[event].update(
            set(words.excerpt(time_s + TOLD_S[0], time_s + TOLD_S[1]).ids.tolist()) - {UNKNOWN}
        )
    counts = Counter(event for _, event in match.events)
    return {event: {word: it / counts[event] for word, it in sorted(said[event].items())} for event in said}
