"""A finished job's signals, in a form that outlives the stages which made them. Training reads them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from matchreel.core.series import Series
from matchreel.evidence import Evidence, Proposals
from matchreel.pipeline.outputs import pack, unpack, unpack_series
from matchreel.transcripts.cues import Cue

_DETAILS = "details"


@dataclass(frozen=True)
class _Details:
    duration_s: float
    cues: list[Cue]
    proposals: Proposals | None
    breaks: list[tuple[int, int]]
    format: Literal[1] = 1


def evidence_to_bytes(evidence: Evidence) -> bytes:
    details = _Details(evidence.duration_s, evidence.cues, evidence.proposals, evidence.breaks)
    columns = {
        f"{signal}.{name}": column
        for signal, series in evidence.series.items()
        for name, column in series.items()
    }
    return pack(columns | {_DETAILS: np.frombuffer(pack(details), np.uint8)})


def evidence_from_bytes(content: bytes) -> Evidence:
    columns = unpack_series(content)
    details = unpack(columns.pop(_DETAILS).tobytes(), _Details)
    series: dict[str, Series] = {}
    for key, column in columns.items():
        signal, name = key.split(".")
        series.setdefault(signal, {})[name] = column
    return Evidence(details.duration_s, series, details.cues, details.proposals, details.breaks)
