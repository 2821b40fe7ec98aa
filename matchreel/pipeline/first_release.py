"""Opens the signals of a job that release 0.1.0 ran, which kept them only as stage outputs.

Their keys hash the settings and captions as that release read them, and so cannot be made again. The job's
own outputs are those that give the curves in its timeline.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from matchreel.core.series import Floats, Series
from matchreel.errors import InvalidInput
from matchreel.evidence import Evidence, Proposals
from matchreel.pipeline.outputs import unpack, unpack_chunks
from matchreel.pipeline.store import Store
from matchreel.results import Analysis

_ROUNDING = 0.001


def first_release_evidence(store: Store, keys: Iterable[str], analysis: Analysis) -> Evidence:
    """`keys` are all those in the store, which other jobs on the same upload share."""
    curves, outputs = analysis.timeline.signals, defaultdict[str, list[str]](list)
    for key in sorted(keys, key=lambda key: (len(key), key)):
        outputs[key.rpartition("/")[0]].append(key)
    series, proposals = dict[str, Series](), None
    for folder, parts in outputs.items():
        if (signal := folder.partition("/")[0]) not in curves or signal in series:
            continue
        if signal == "commentary":
            found = unpack(store.get(parts[0]), Proposals)
            proposals = found if _gives(found.score, curves[signal]) else proposals
        elif _gives((joined := unpack_chunks(map(store.get, parts)))["score"], curves[signal]):
            # A later release may have stored the same scores, beside levels that are no signal.
            joined.pop("level_db", None)
            series[signal] = joined
    if lost := curves.keys() - series.keys() - ({"commentary"} if proposals else set()):
        raise InvalidInput(f"its stored output of {', '.join(sorted(lost))} is gone")
    return Evidence(analysis.result.duration_s, series, analysis.transcript, proposals)


def _gives(score: Floats | Sequence[float], curve: Sequence[float]) -> bool:
    return len(score) == len(curve) and np.allclose(score, curve, atol=_ROUNDING)
