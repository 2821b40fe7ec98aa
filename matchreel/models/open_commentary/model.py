"""The open commentary model: networks that learnt from made-up matches, and the moments in their curves."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from matchreel.core.series import Floats, peaks, running_mean, stretches
from matchreel.errors import InvalidInput
from matchreel.evidence import Moment, Proposals
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.models.commentary.words import Words
from matchreel.models.files import Models
from matchreel.models.open_commentary.manifest import MANIFEST, UNNAMED, Manifest, Worths
from matchreel.models.open_commentary.network import SCORELINE, Network, read, without_loops, without_manner
from matchreel.models.trees import load_arrays
from matchreel.sports import Sport
from matchreel.transcripts.cues import Cue

_WEIGHTS = "open_commentary.safetensors"
BLUR_S = 3
"""Each event's curve is a bell of this width."""
TOLD_S = (-3, 15)
"""When the words that name an event are said, counted from it."""

# Real commentary never fits the script as well as made-up commentary does.
_UNDERRATED = 2.5
# A short recording may be all highlight, so no more events than this pass for usual.
_MOST_ORDINARY = 0.15
# A sport without names has few lines in the script, so its sound leads, if there is any.
_TRUST_IF_UNNAMED = 0.1
_THRESHOLD, _LEAST_SCORE = 0.35, 0.1
_SURE_OF_GOAL, _SURE_OF_NAME = 0.24, 0.25
# In naming: the weight of the telltale words, and the chance left to an event that the networks rule out.
_TRUST_IN_WORDS, _DOUBT = 0.5, 0.05
_MOST_SHARE, _ALWAYS_ALLOWED = 0.15, 4
_REACH_S, _PEAKS_APART_S = 10, 18
# A lesser goal this near is its replay.
_GOALS_APART_S = 60
# Words tell the instant only roughly, so a clip is longer than the sport asks.
_WIDENED = 1.35
_PREFERENCE = {"goal": 1.5}


@dataclass(frozen=True)
class OpenModel:
    manifest: Manifest
    networks: Sequence[Network]

    @classmethod
    def load(cls, models: Models) -> Self:
        manifest, arrays = Manifest.read(models), load_arrays(models.read(_WEIGHTS))
        with torch.device("meta"):
            networks = [Network(len(manifest.vocabulary), manifest.curves) for _ in range(manifest.networks)]
        together = nn.ModuleList(networks).eval()
        shapes = {name: tuple(it.shape) for name, it in together.state_dict().items()}
        if shapes != {name: np.isfinite(it).all() and it.shape for name, it in arrays.items()}:
            raise InvalidInput("the model has a damaged part: its open commentary does not hold together")
        weights = {name: torch.from_numpy(it.astype(np.float32)) for name, it in arrays.items()}
        together.load_state_dict(weights, assign=True)
        return cls(manifest, networks)

    def parts(self) -> dict[str, bytes]:
        weights = {
            name: it.half().contiguous() for name, it in nn.ModuleList(self.networks).state_dict().items()
        }
        return {MANIFEST: f"{self.manifest.model_dump_json()}\n".encode(), _WEIGHTS: save(weights)}

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.manifest.vocabulary)}

    def propose(
        self, cues: Sequence[Cue], duration_s: float, language: str, sport: Sport, *, has_sound: bool = False
    ) -> Proposals:
        words = without_loops(Words.from_cues(cues, self._ids, language).excerpt(0, duration_s))
        everything = read(self.networks, without_manner(words, self._ids.get(SCORELINE, -1)), duration_s)
        said = np.bincount(words.time_s.astype(int), minlength=len(everything))
        played = sport.name if sport.name in self.manifest.worths else self._sport_heard(said @ everything)
        worths = self.manifest.worths[played]
        trust = _TRUST_IF_UNNAMED if has_sound and UNNAMED in worths else 1
        # Where nothing is said, the curves hold only how common events are.
        is_spoken = stretches(said.astype(float), -_REACH_S, _REACH_S, outside=0).any(axis=1)
        curves = {name: everything[:, self.manifest.columns[name]] * is_spoken * trust for name in worths}
        moments, score = _moments(curves, worths, partial(self._telling, words, played), duration_s, sport)
        by_name = {name: curve.round(4).tolist() for name, curve in curves.items()}
        return Proposals(score.round(4).tolist(), moments, _threshold(moments, duration_s, sport), by_name)

    def _telling(self, words: Words, sport: str, second: int) -> dict[str, float]:
        """By event, the log-odds that the words around this second give it."""
        near = words.excerpt(second + TOLD_S[0], second + TOLD_S[1])
        said = {self.manifest.vocabulary[it] for it in near.ids}
        telltales = self.manifest.telltales.get(sport, {})
        return {name: math.fsum(odds.get(it, 0) for it in said) for name, odds in telltales.items()}

    def _sport_heard(self, totals: Floats) -> str:
        """The one that the commentary sounds most like, so that tennis is given no goals."""
        sports = list(self.manifest.worths)
        return sports[totals[-len(sports) :].argmax()]


def _moments(
    curves: Mapping[str, Floats],
    worths: Worths,
    telling: Callable[[int], Mapping[str, float]],
    duration_s: float,
    sport: Sport,
) -> tuple[list[Moment], Floats]:
    worth = np.sum([worths[name] * _PREFERENCE.get(name, 1) * it for name, it in curves.items()], axis=0)
    score = np.minimum(_chance(worth), GOAL_FLOOR - 0.001)
    height = running_mean(running_mean(worth, 7), 7)
    seconds = [it for it in peaks(height, _PEAKS_APART_S) if score[it] >= _LEAST_SCORE]
    chances = {name: _chance(_PREFERENCE.get(name, 1) * curve) for name, curve in curves.items()}
    named = {it: _name({name: of[it] for name, of in chances.items()}, telling(it)) for it in seconds}
    goals, moments = {it: chance for it, (event, chance) in named.items() if event == "goal"}, []
    for second, (event, chance) in named.items():
        rivals = [of for it, of in goals.items() if abs(it - second) <= _GOALS_APART_S]
        if event == "goal" and chance >= max(_SURE_OF_GOAL, *rivals):
            score[second] = GOAL_FLOOR + (1 - GOAL_FLOOR) * chance
        elif event == "goal" or chance < _SURE_OF_NAME:
            event = UNNAMED
        peak_s = min(second + 0.5, duration_s)
        start_s, end_s = peak_s - _WIDENED * sport.lead_s, peak_s + _WIDENED * sport.tail_s
        name = None if event == UNNAMED else event
        moments.append(Moment(peak_s, max(start_s, 0), min(end_s, duration_s), float(score[second]), name))
    return moments, score


def _name(chances: Mapping[str, float], telling: Mapping[str, float]) -> tuple[str, float]:
    """The likeliest event and its chance, once the words have shared the networks' chances out anew."""
    odds = np.array([_TRUST_IN_WORDS * telling.get(name, 0) for name in chances])
    before = np.array(list(chances.values()))
    after = (before + _DOUBT) * np.exp(odds - odds.max())
    return list(chances)[after.argmax()], float((1 - np.prod(1 - before)) * after.max() / after.sum())


def _chance(curve: Floats) -> Floats:
    """For each second, that an event lies within reach, over what is usual in this recording."""
    expected = stretches(curve, -_REACH_S, _REACH_S, outside=0).sum(axis=1) / (BLUR_S * np.sqrt(2 * np.pi))
    ordinary = min(np.median(expected), _MOST_ORDINARY)
    return 1 - np.exp(-_UNDERRATED * (expected - ordinary).clip(0))


def _threshold(moments: Sequence[Moment], duration_s: float, sport: Sport) -> float:
    """Higher for a commentator to whom everything is exciting. No goal is under it."""
    most = max(_ALWAYS_ALLOWED, int(_MOST_SHARE * duration_s / (_WIDENED * (sport.lead_s + sport.tail_s))))
    scores = sorted((moment.score for moment in moments), reverse=True)
    return float(np.clip(scores[most - 1] if len(scores) > most else 0, _THRESHOLD, GOAL_FLOOR - 0.001))
