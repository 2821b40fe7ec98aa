"""A finished job's signals, in a form that outlives the stages which made them. Training reads them."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, model_validator

from matchreel.core.series import Series
from matchreel.evidence import Evidence, Proposals
from matchreel.match.feed import FeedEvent
from matchreel.match.players import Player
from matchreel.match.scoreboard import Scoreboard
from matchreel.pipeline.packing import pack, unpack
from matchreel.transcripts.cues import Cue

_DETAILS = "details"


class _Details(BaseModel):
    """All of the evidence but its series."""

    format: Literal[2] = 2
    duration_s: float
    cues: list[Cue]
    events: dict[str, Proposals]
    breaks: list[tuple[int, int]]
    scoreboard: Scoreboard | None = None
    players: tuple[Player, ...] = ()
    feed: tuple[FeedEvent, ...] = ()
    language: str = "en"
    joins_s: tuple[float, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or fields.get("format") != 1:
            return fields
        return fields | {"format": 2, "events": {"commentary": it} if (it := fields["proposals"]) else {}}


def evidence_to_bytes(evidence: Evidence) -> bytes:
    details = _Details.model_validate(evidence, from_attributes=True)
    columns = {
        f"{signal}.{name}": column
        for signal, series in evidence.series.items()
        for name, column in series.items()
    }
    return pack(columns | {_DETAILS: np.frombuffer(pack(details), np.uint8)})


def evidence_from_bytes(content: bytes) -> Evidence:
    columns = unpack(content, dict)
    details = unpack(columns.pop(_DETAILS).tobytes(), _Details)
    series: dict[str, Series] = {}
    for key, column in columns.items():
        signal, name = key.split(".")
        series.setdefault(signal, {})[name] = column
    return Evidence(series=series, **{name: value for name, value in details if name != "format"})
