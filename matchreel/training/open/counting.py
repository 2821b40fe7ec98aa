"""Counts the phrases said before and after each event, against those said at other times."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from matchreel.core.series import Floats
from matchreel.models.commentary.words import Ints, Words
from matchreel.models.open_commentary.manifest import Span
from matchreel.models.open_commentary.network import SCORELINE
from matchreel.models.open_commentary.phrases import STEP, Phrases, keys_of
from matchreel.training.open.matches import Match, Style
from matchreel.training.open.script import Voice
from matchreel.training.open.vocabulary import Vocabulary

_AS_WRITTEN = Style(unscripted=(0, 0), kept=(1,), plain=0.5, jargon=0, slips=0)
_EDGES_S = (-40, -10, 0, 8, 25, 60)
# Of a span, by the event's own scene. One that is mostly other talk says little.
_LEAST_FILLED = 0.3
_MATCH_S = 900
# More lines take more drawing.
_SECONDS_A_LINE, _SCENES_A_LINE = 60, 1.5
_LEAST_LINES, _MOST_SCENES = 100, 2000
# Added to each share, so that a phrase that the script has by chance says little.
_SMOOTHING = 2e-5
_PHRASES_A_LINE, _MOST_PHRASES = 50, 80_000


@dataclass(frozen=True)
class _Told:
    keys: Ints
    """[kind, word]"""
    times_s: Floats
    events: list[tuple[float, str]]
    duration_s: float

    def around(self, event: str, from_s: float, until_s: float) -> Ints:
        """For each word: at how many of these events it is said."""
        lags_s = self.times_s[:, None] - [time_s for time_s, name in self.events if name == event]
        return np.count_nonzero((from_s <= lags_s) & (lags_s < until_s), axis=1)


def count_phrases(
    voices: Sequence[Voice], events: Sequence[str], vocabulary: Vocabulary, seed: int
) -> Phrases:
    """The voices are of one sport and language."""
    random, spans, told_in = Random(seed), [], []
    usual = [it for voice in voices for it in _matches(voice, vocabulary, random)]
    for event in events:
        scenes = [it for voice in voices for it in _scenes(voice, event, vocabulary, random)]
        for from_s, until_s in itertools.pairwise(_EDGES_S if scenes else ()):
            if (filled := _filled(scenes, event, from_s, until_s)) >= _LEAST_FILLED:
                spans.append(Span(event, from_s, until_s, round(filled, 2)))
                told_in.append(scenes)
    keys = np.unique(np.hstack([it.keys for its in (usual, *told_in) for it in its]))
    ratios, uses = np.zeros((len(keys), len(spans)), np.float32), np.zeros(len(keys))
    for event, places in itertools.groupby(range(len(spans)), lambda place: spans[place].event):
        elsewhere = _shares([it.keys[:, it.around(event, -10, _EDGES_S[-1]) == 0] for it in usual], keys)
        for place in places:
            said = [it.keys[:, it.around(*spans[place][:3]) > 0] for it in told_in[place]]
            shares = _shares(said, keys)
            ratios[:, place] = np.log(shares / elsewhere)
            uses += (shares - elsewhere) * ratios[:, place]
    kept = np.sort(np.argsort(-uses)[: min(_PHRASES_A_LINE * sum(map(_size, voices)), _MOST_PHRASES)])
    return Phrases(spans, keys[kept], (ratios[kept] / STEP).round().clip(-127, 127).astype(np.int8))


def _shares(said: list[Ints], keys: Ints) -> Floats:
    together = np.hstack(said)
    found, counts = np.unique(together, return_counts=True)
    shares = np.full(len(keys), _SMOOTHING)
    shares[np.searchsorted(keys, found)] += counts / max(together.shape[1], 1)
    return shares


def _filled(scenes: list[_Told], event: str, from_s: int, until_s: int) -> float:
    ends_s = np.array(
        [(-at_s, it.duration_s - at_s) for it in scenes for at_s, name in it.events if name == event]
    )
    return float(np.diff(ends_s.clip(from_s, until_s)).mean() / (until_s - from_s))


def _matches(voice: Voice, vocabulary: Vocabulary, random: Random) -> Iterator[_Told]:
    for _ in range(_size(voice) * _SECONDS_A_LINE // _MATCH_S):
        yield _told(_match(voice, vocabulary, random).play(_MATCH_S), vocabulary)


def _scenes(voice: Voice, event: str, vocabulary: Vocabulary, random: Random) -> Iterator[_Told]:
    """Those in which the event happens, each by itself."""
    rates = [
        rate * (f"@{event}" in str(scene)) for scene, rate in zip(voice.scenes, voice.rates, strict=True)
    ]
    count = min(int(_size(voice) * _SCENES_A_LINE), _MOST_SCENES)
    for scene in random.choices(voice.scenes, rates, k=count) if any(rates) else ():
        (match := _match(voice, vocabulary, random)).play_scene(scene)
        if any(name == event for _, name in match.events):
            yield _told(match, vocabulary)


def _size(voice: Voice) -> int:
    return max(sum(map(len, voice.rules.values())), _LEAST_LINES)


def _match(voice: Voice, vocabulary: Vocabulary, random: Random) -> Match:
    return Match(voice, _AS_WRITTEN, vocabulary.common[voice.language], random)


def _told(match: Match, vocabulary: Vocabulary) -> _Told:
    words = Words.from_cues(match.cues, vocabulary.ids, match.voice.language)
    return _Told(keys_of(words, vocabulary.ids[SCORELINE]), words.time_s, match.events, match.now_s)
