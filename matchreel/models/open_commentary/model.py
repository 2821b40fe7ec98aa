"""The open commentary model: networks that learnt from made-up matches, and phrases counted in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from safetensors.numpy import save
from torch import nn

from matchreel.core.series import Floats, stretches
from matchreel.errors import InvalidInput
from matchreel.evidence import Proposals
from matchreel.models.commentary.words import Words
from matchreel.models.files import Models
from matchreel.models.open_commentary.manifest import MANIFEST, Manifest, voice_name
from matchreel.models.open_commentary.moments import proposals_from
from matchreel.models.open_commentary.network import SCORELINE, Network, read, without_loops, without_manner
from matchreel.models.open_commentary.phrases import Phrases
from matchreel.models.open_commentary.scorelines import scorelines
from matchreel.models.trees import load_arrays
from matchreel.sports import Sport
from matchreel.transcripts.cues import Cue

_WEIGHTS, _PHRASES = "open_commentary.safetensors", "open_commentary_phrases.safetensors"
_DAMAGED = "the model has a damaged part: its open commentary does not hold together"
# The networks' chances say no more for being smaller than this.
_LEAST_CHANCE = 1e-4
# Other languages have fewer lines than English, so fewer phrases that speak against an event.
_DOUBT_UNLESS_ENGLISH = 1.0
_REACH_S = 10


@dataclass(frozen=True)
class OpenModel:
    manifest: Manifest
    networks: Sequence[Network]
    phrases: Mapping[str, Phrases]
    """By voice."""

    @classmethod
    def load(cls, models: Models) -> Self:
        manifest = Manifest.read(models)
        return cls(manifest, _networks(manifest, models), _phrases(manifest, models))

    def parts(self) -> dict[str, bytes]:
        weights = nn.ModuleList(self.networks).state_dict()
        counted = {f"{name}/keys": it.keys for name, it in self.phrases.items()}
        counted |= {f"{name}/log_ratios": it.log_ratios for name, it in self.phrases.items()}
        return {
            MANIFEST: f"{self.manifest.model_dump_json()}\n".encode(),
            _WEIGHTS: save({name: it.half().contiguous().numpy() for name, it in weights.items()}),
            _PHRASES: save(counted),
        }

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.manifest.vocabulary)}

    def propose(self, cues: Sequence[Cue], duration_s: float, language: str, sport: Sport) -> Proposals:
        words = without_loops(Words.from_cues(cues, self._ids, language).excerpt(0, duration_s))
        scoreline = self._ids.get(SCORELINE, -1)
        curves = read(self.networks, without_manner(words, scoreline), duration_s)
        said = np.bincount(words.time_s.astype(int), minlength=len(curves))
        played = sport.name if sport.name in self.manifest.worths else self._sport_heard(said @ curves)
        worths, phrases = self.manifest.worths[played], self.phrases.get(voice_name(played, language))
        told = phrases.evidence(words, scoreline, len(curves)) if phrases else {}
        logs = np.log(curves + _LEAST_CHANCE) - _DOUBT_UNLESS_ENGLISH * (language != "en")
        evidence = {it: logs[:, self.manifest.columns[it]] + told.get(it, 0) for it in worths}
        is_spoken = stretches(said.astype(float), -_REACH_S, _REACH_S, outside=0).any(axis=1)
        scores = scorelines(cues, language) if "goal" in worths else []
        return proposals_from(evidence, worths, is_spoken, scores, duration_s, sport)

    def _sport_heard(self, totals: Floats) -> str:
        """The one that the commentary sounds most like, so that tennis is given no goals."""
        sports = list(self.manifest.worths)
        return sports[totals[-len(sports) :].argmax()]


def _networks(manifest: Manifest, models: Models) -> list[Network]:
    arrays = load_arrays(models.read(_WEIGHTS))
    with torch.device("meta"):
        networks = [Network(len(manifest.vocabulary), manifest.curves) for _ in range(manifest.networks)]
    together = nn.ModuleList(networks).eval()
    shapes = {name: tuple(it.shape) for name, it in together.state_dict().items()}
    if shapes != {name: np.isfinite(it).all() and it.shape for name, it in arrays.items()}:
        raise InvalidInput(_DAMAGED)
    weights = {name: torch.from_numpy(it.astype(np.float32)) for name, it in arrays.items()}
    together.load_state_dict(weights, assign=True)
    return networks


def _phrases(manifest: Manifest, models: Models) -> dict[str, Phrases]:
    arrays, found = load_arrays(models.read(_PHRASES)), {}
    for name, spans in manifest.spans.items():
        keys, ratios = (arrays.get(f"{name}/{it}", np.zeros(0)) for it in ("keys", "log_ratios"))
        is_whole = keys.size and (keys.shape, ratios.shape) == ((keys.size,), (keys.size, len(spans)))
        is_ordered = all(it.from_s < it.until_s for it in spans)
        if not (is_whole and is_ordered) or (keys.dtype, ratios.dtype) != (np.uint32, np.int8):
            raise InvalidInput(_DAMAGED)
        found[name] = Phrases(spans, keys, ratios)
    return found
