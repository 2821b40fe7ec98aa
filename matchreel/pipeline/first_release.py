"""Opens the signals of a job that release 0.1.0 ran. It kept them only as stage outputs, under these keys."""

import hashlib
import math
from typing import Any

import numpy as np
from pydantic_core import to_json

from matchreel.detection.evidence import Evidence, Proposals, Series
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import unpack, unpack_series
from matchreel.pipeline.stages import STAGES
from matchreel.results import Result
from matchreel.transcripts.cues import Cue

_CHUNK_S = 240
_VERSIONS = {"commentary": 3}


def first_release_evidence(job: Job, result: Result, cues: list[Cue]) -> Evidence:
    def read(stage: str, part: int | str = "all") -> bytes:
        return job.store.get(f"{stage}/{_fingerprint(job, stage)}/{part}")

    def series(stage: str) -> Series:
        chunks = range(math.ceil(result.duration_s / _CHUNK_S)) if STAGES[stage].per_chunk else ["all"]
        parts = [unpack_series(read(stage, chunk)) for chunk in chunks]
        return {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}

    ran = [signal for signal, report in result.signals.items() if report.status == "ran"]
    return Evidence(
        result.duration_s,
        {signal: series(signal) for signal in ran if signal not in ("whisper", "commentary")},
        cues,
        unpack(read("commentary"), Proposals) if "commentary" in ran else None,
    )


def _fingerprint(job: Job, name: str) -> str:
    if name == "whisper" and job.captions is not None:
        return job.captions_digest
    # The language was then told by the speech stage.
    needs = [need for need in STAGES[name].needs if need != "language"]
    settings: Any = STAGES["language" if name == "speech" else name].settings(job)
    chunk_s = _CHUNK_S if STAGES[name].per_chunk else None
    recipe = [_VERSIONS.get(name, 1), settings, chunk_s, [_fingerprint(job, need) for need in needs]]
    return hashlib.sha256(to_json(recipe)).hexdigest()[:20]
