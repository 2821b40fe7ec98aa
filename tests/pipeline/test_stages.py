"""How stages are declared, keyed and kept."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import matchreel
from matchreel.errors import StageFailed, WeightsUnavailable
from matchreel.media.source import as_sources
from matchreel.options import Options
from matchreel.pipeline.context import StageContext
from matchreel.pipeline.job import Job
from matchreel.pipeline.local import run_job
from matchreel.pipeline.outputs import Outputs
from matchreel.pipeline.steps import FIRST_STEP, finish, plan, run_step
from matchreel.pipeline.store import FolderStore
from matchreel.results import SignalReport
from matchreel.signals.registry import STAGES
from matchreel.sports import named_sport

CHEAP = ("loudness", "keywords")
TOY = """
import numpy as np
from matchreel.signals.stage import Signal, Weighting

def _run(context):
    return {"score": np.where(abs(np.arange(context.end_s) - context.settings) < 4, 0.999, 0.01)}

TOY = Signal(
    name="toy", label="Toy", reason="the toy squeaks", run=_run, output=dict, reads="sound",
    settings=lambda request: 2 * request.sport.lead_s, weighting=Weighting(1, (0, 1)), look_ahead_s=0, cost=1,
)
"""


@pytest.fixture
def job(sample, tmp_path):
    job = Job("run", as_sources(sample), FolderStore(tmp_path), Options(sport="football"))
    run_step(job, FIRST_STEP)
    return job


def test_a_new_signal_takes_its_file_and_one_line_and_changes_no_other_score(sample, tmp_path):
    library = Path(matchreel.__file__).parent
    shutil.copytree(library, tmp_path / "matchreel")
    (tmp_path / "matchreel" / "signals" / "toy.py").write_text(TOY)
    registry = tmp_path / "matchreel" / "signals" / "registry.py"
    line = "    __import__('importlib').import_module('matchreel.signals.toy').TOY,\n"
    registry.write_text(
        registry.read_text().replace("    keywords.KEYWORDS,\n", f"    keywords.KEYWORDS,\n{line}")
    )
    script = """
import json, sys, matchreel
for options in ({"signals": "toy"}, {"signals": "toy", "sport": "basketball"}, {"signals": "loudness"}):
    print(matchreel.detect(sys.argv[1], **options).result.model_dump_json())
"""
    printed = subprocess.check_output([sys.executable, "-c", script, sample], cwd=tmp_path, text=True)
    (general,), (basketball,), loud = (json.loads(line)["highlights"] for line in printed.splitlines())
    # The second run's setting differs, so it is not served the first run's output.
    assert (general["peak_s"], basketball["peak_s"]) == pytest.approx((30, 20), abs=2)
    assert general["reason"] == "The toy squeaks."
    assert loud == [
        it.model_dump(mode="json") for it in matchreel.detect(sample, signals="loudness").highlights
    ]


def test_a_stage_cannot_read_what_it_did_not_declare(job):
    context = StageContext(Outputs(job), STAGES["keywords"])
    with pytest.raises(LookupError, match="yamnet is not among the inputs of keywords"):
        context.output(STAGES["yamnet"])
    with pytest.raises(LookupError, match="declares no model parts"):
        _ = context.models


def test_the_language_is_told_again_when_its_breaks_would_differ(job):
    def key(job):
        return Outputs(job)._key(STAGES["language"], None)

    no_crowd = named_sport("football").model_copy(update={"crowd": False})
    with_breaks = key(job)
    assert key(replace(job, options=Options(sport="football", threshold=0.9))) == with_breaks
    assert key(replace(job, options=Options(sport=no_crowd))) != with_breaks
    Outputs(job).note_stopped(STAGES["yamnet"], SignalReport(status="missing"))
    assert key(job) != with_breaks


def test_each_stage_is_planned_after_its_inputs(job):
    phase_of = {step.stage: number for number, steps in enumerate(plan(job)) for step in steps}
    chain = ["yamnet", "breaks", "language", "whisper", "transcript", "commentary", "fuse"]
    assert [phase_of[stage] for stage in chain] == list(range(7))
    captioned = {step.stage for steps in plan(replace(job, captions=[])) for step in steps}
    assert phase_of.keys() - captioned == {"speech", "language", "whisper", "translation"}


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda file: os.truncate(file, file.stat().st_size // 4 * 2), id="cut short"),
        pytest.param(lambda file: file.write_bytes(bytes(file.stat().st_size)), id="zeros"),
        pytest.param(lambda file: file.write_bytes(b""), id="empty"),
        pytest.param(lambda file: file.unlink(), id="gone"),
    ],
)
@pytest.mark.parametrize("entries", ["prepare/*/block-0", "loudness/*/all", "*/*/*"])
def test_a_damaged_output_is_made_again(sample, tmp_path, monkeypatch, damage, entries):
    monkeypatch.setenv("MATCHREEL_CACHE_DIR", str(tmp_path))
    first = matchreel.detect(sample, captions=sample.with_suffix(".vtt"), signals=CHEAP)
    damaged = list(tmp_path.glob(f"*/{entries}"))
    for file in damaged:
        damage(file)
    if entries.startswith("prepare"):
        shutil.rmtree(next(tmp_path.glob("*/loudness")))
    assert damaged and first.highlights
    assert matchreel.detect(sample, captions=sample.with_suffix(".vtt"), signals=CHEAP) == first


def test_a_store_that_damages_everything_fails_the_job(sample, tmp_path):
    class Damaging(FolderStore):
        def put(self, key, content):
            super().put(key, content if key.startswith("runs/") else content[:-1])

    job = Job("run", as_sources(sample.with_suffix(".vtt")), Damaging(tmp_path), Options(signals=CHEAP))
    with pytest.raises(StageFailed, match="again and again"):
        run_job(job, finish, lambda *_: None)


def test_a_job_that_needs_its_transcript_does_not_go_on_without_it(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHREEL_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    options = Options(signals=CHEAP, whisper="tiny", language="en")
    job = Job("run", as_sources(sample), FolderStore(tmp_path), options)
    with pytest.raises(WeightsUnavailable) as failure:
        run_job(replace(job, needs_transcript=True), finish, lambda *_: None)
    assert failure.value.retryable and failure.value.stage == "whisper"
    result = run_job(job, finish, lambda *_: None)[0].result
    assert result.highlights
    assert result.warnings[0].startswith("This result was made without whisper, keywords: ")
