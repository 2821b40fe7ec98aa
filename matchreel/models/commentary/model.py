"""The whole commentary model, as it is stored and run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from matchreel.evidence import Proposals
from matchreel.models.commentary.curves import AT, CLASSES, EDITOR
from matchreel.models.commentary.ensemble import Ensemble
from matchreel.models.commentary.manifest import MANIFEST, Manifest
from matchreel.models.commentary.rare_events import name_rare_events
from matchreel.models.commentary.stacker import Prediction, Stacker, score_by_second
from matchreel.models.commentary.words import Words
from matchreel.models.files import Models
from matchreel.models.trees import Trees
from matchreel.transcripts.cues import Cue

_NETWORKS = "commentary_networks.safetensors"
_HIGHLIGHT_TREES, _GOAL_TREES = "commentary_highlight.safetensors", "commentary_goal.safetensors"


@dataclass(frozen=True)
class CommentaryModel:
    vocabulary: dict[str, int]
    languages: tuple[str, ...]
    ensemble: Ensemble
    stacker: Stacker
    threshold: float

    @classmethod
    def load(cls, models: Models) -> Self:
        manifest = Manifest.read(models)
        return cls(
            {word: place for place, word in enumerate(manifest.vocabulary)},
            manifest.languages,
            Ensemble.from_bytes(models.read(_NETWORKS), len(manifest.vocabulary)),
            Stacker(*(Trees.from_bytes(models.read(part)) for part in (_HIGHLIGHT_TREES, _GOAL_TREES))),
            manifest.threshold,
        )

    def parts(self) -> dict[str, bytes]:
        manifest = Manifest(
            threshold=self.threshold, languages=self.languages, vocabulary=list(self.vocabulary)
        )
        return {
            MANIFEST: f"{manifest.model_dump_json()}\n".encode(),
            _NETWORKS: self.ensemble.to_bytes(),
            _HIGHLIGHT_TREES: self.stacker.highlight.to_bytes(),
            _GOAL_TREES: self.stacker.goal.to_bytes(),
        }

    def propose(self, cues: Sequence[Cue], duration_s: float, language: str = "en") -> Proposals:
        words = Words.from_cues(cues, self.vocabulary, language)
        curves = self.ensemble.curves(words, duration_s).astype(float)
        prediction = Prediction.of(curves, words)
        moments = name_rare_events(self.stacker.moments(prediction), cues, language)
        return Proposals(
            score=np.round(score_by_second(prediction, moments), 4).tolist(),
            moments=[
                replace(it, peak_s=min(it.peak_s, duration_s), end_s=min(it.end_s, duration_s))
                for it in moments
            ],
            threshold=self.threshold,
            curves={name: curves[:, AT[name]].round(4).tolist() for name in CLASSES},
            editor=curves[:, EDITOR].round(3).tolist(),
        )
