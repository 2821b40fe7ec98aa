"""Finds the highlights in sports and eSports broadcasts."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the API and `--help` pay for none of it.
_PUBLIC = {
    "detect": "matchreel.pipeline.detect",
    "download": "matchreel.media.download",
    "live": "matchreel.streaming.live",
    "train": "matchreel.training.train",
    "evaluate": "matchreel.evaluation.evaluate",
    "make_clips": "matchreel.render.clips",
    "make_reel": "matchreel.render.reel",
    "make_roundup": "matchreel.render.reel",
    "export": "matchreel.exports",
    "export_roundup": "matchreel.exports",
    "Analysis": "matchreel.results",
    "Highlight": "matchreel.results",
    "MatchreelError": "matchreel.errors",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'matchreel' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
