"""Tells recordings apart by their content, so that a match sent twice is never on both sides of a split."""

import hashlib
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from matchreel.evidence import Evidence

_SAME_LENGTH_S = 2
_SAME_SOUND = 0.95


def match_names(recordings: Sequence[Evidence]) -> list[str]:
    """A name for each. Copies of a recording share one, even at another level or in another encoding.

    The first copy gives the name, so put the oldest first, and a later copy changes no name.
    """
    digests = list(map(_digest, recordings))
    copies = DisjointSet(range(len(recordings)))
    for one, other in combinations(range(len(recordings)), 2):
        if digests[one] == digests[other] or _sound_alike(recordings[one], recordings[other]):
            copies.merge(one, other)
    return [digests[min(copies.subset(place))] for place in range(len(recordings))]


def _digest(evidence: Evidence) -> str:
    """Of what depends least on a job's model and settings: the loudness, or else the words."""
    curves = {name: series["score"].tobytes() for name, series in sorted(evidence.series.items())}
    words = " ".join(f"{cue.start_s:.0f} {cue.text}" for cue in evidence.cues).encode()
    return hashlib.sha256(curves.get("loudness") or words or b"".join(curves.values())).hexdigest()[:16]


def _sound_alike(one: Evidence, other: Evidence) -> bool:
    """Whether their loudness rises and falls together, second by second."""
    rises = [it.series.get("loudness", {}).get("rise_db", np.zeros(0)) for it in (one, other)]
    seconds = min(map(len, rises))
    if not seconds or abs(one.duration_s - other.duration_s) > _SAME_LENGTH_S:
        return False
    first, second = (rise[:seconds] - rise[:seconds].mean() for rise in rises)
    return bool(first @ second > _SAME_SOUND * np.linalg.norm(first) * np.linalg.norm(second))
