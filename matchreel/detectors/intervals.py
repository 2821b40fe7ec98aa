"""Both papers' highlights are the stretches where a score is over a threshold."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats
from matchreel.detectors.clips import MAX_CLIP_S
from matchreel.evidence import Moment


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the end, exclusive, of each unbroken run."""
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False])).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def moments_of(start: int, end: int, score: Floats, parts: dict[str, Floats]) -> list[Moment]:
    """The seconds from `start` to `end`, in equal pieces where they are too long for one clip."""
    bounds = np.linspace(start, end, 1 + math.ceil((end - start) / MAX_CLIP_S)).astype(int).tolist()
    moments = []
    for first, last in itertools.pairwise(bounds):
        peak = first + int(score[first:last].argmax())
        evidence = {signal: float(part[peak]) for signal, part in parts.items()}
        moments.append(Moment(peak + 0.5, first, last, float(score[peak]), evidence=evidence))
    return moments
