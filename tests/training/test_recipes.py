import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.datasets.labelled import Label, LabelledEvidence
from matchreel.detectors.costa import RULES, highlight_rows, row_labels, rows_of
from matchreel.detectors.deciding import check_model, decide
from matchreel.errors import InvalidInput
from matchreel.evidence import Evidence
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.training.costa import fit_costa
from matchreel.training.plan import Plan
from tests.training.staging import score_model


def costa_match(seed, duration_s=1200):
    """The crowd stirs every 150 s, and only the words tell every other time from a false alarm."""
    random = np.random.default_rng(seed)
    classes, text = random.uniform(0, 0.02, (int(duration_s / 0.48), 16)), np.zeros(duration_s)
    stirs = np.arange(80, duration_s - 80, 150) + random.integers(20)
    for second in stirs:
        classes[int((second - 4) / 0.48) :][:36, 9] += 0.3
    for second in stirs[::2]:
        blocks = np.arange(duration_s) // 25.92
        text[np.isin(blocks, blocks[second - 5 : second + 13])] = 0.9
    series = {"yamnet": {"score": np.zeros(duration_s), "classes": classes}, "zero_shot": {"score": text}}
    labels = [Label("Goal", float(second), float(second)) for second in stirs[::2]]
    return LabelledEvidence(str(seed), Evidence(duration_s, series, []), labels)


def test_costas_rows_are_scaled_bins_with_their_blocks_text_score():
    classes = np.tile(np.linspace(0.2, 0.3, 109)[:, None], 16)
    text = np.where(np.arange(53) < 26, 0.1, 0.7)
    rows = rows_of(Evidence(53, {"yamnet": {"classes": classes}, "zero_shot": {"score": text}}, []), "costa")
    assert rows[:2, 0] == pytest.approx(np.array([4.5, 13.5]) / 108)
    assert rows[:12, 16].tolist() == [0.1] * 6 + [0.7] * 6


def test_costas_labels_run_from_the_row_before_to_two_after():
    assert np.flatnonzero(row_labels([(1, 1), (44, 44)], 20)).tolist() == [0, 1, 2, 9, 10, 11, 12]


@pytest.mark.parametrize(
    ("rule", "expected"), [("simple", 0.5), ("otsu", 0.5), ("mean-plus-deviation", 0.58), ("rms", 0.4123)]
)
def test_costas_thresholds(rule, expected):
    assert RULES[rule](np.array([0.1] * 8 + [0.9] * 2)) == pytest.approx(expected, abs=1e-4)


def test_costa_merges_close_intervals_only():
    smooth = np.zeros(40)
    smooth[[3, 4, 5, 8, 9, 10, 30]] = [0.9, 0.8, 0.7, 0.6, 0.7, 0.8, 0.9]
    assert highlight_rows(smooth, 0.5) == [(3, 11), (30, 31)]


@pytest.mark.parametrize("plan", [Plan(), Plan(classifier="mlp", rule="otsu")])
def test_costas_text_rules_out_the_false_alarms_of_audio_alone(plan):
    parts = fit_costa(map(costa_match, range(3)), ["costa", "costa-audio"], plan)
    models = Models(Bundle.of(parts, name="costa", data="", terms=""))
    with_text, alone = (
        score_model([costa_match(9)], Options(recipe=it), models) for it in ("costa", "costa-audio")
    )
    assert with_text["f1"] == alone["recall"] == 1
    assert alone["precision"] < 0.7
    with pytest.raises(InvalidInput, match="pass --recipe costa"):
        check_model(Options(), models)


def test_costa_without_a_model_says_how_to_train_one():
    with pytest.raises(InvalidInput, match="matchreel train DATA --recipe costa "):
        check_model(Options(recipe="costa"), Models())


def della_santa(**curves):
    series = {name: {"score": np.array(curve, float)} for name, curve in curves.items()}
    evidence = Evidence(len(curves["audio_cnn"]), series, [])
    return [
        (it.start_s, it.end_s) for it in decide(evidence, Options(recipe="della-santa"), Models()).moments
    ]


def test_della_santa_averages_both_models_and_drops_what_is_too_short():
    audio = [1, 1, 0, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9]
    video = [1, 1, 0, 0.2, 0.2, 0.2, 0.0, 0.0, 0.0]
    assert della_santa(audio_cnn=audio, video_cnn=video) == [(3, 6)]
    assert della_santa(audio_cnn=audio) == [(3, 9)]


@given(st.lists(st.integers(1, 200), min_size=1, max_size=6))
def test_della_santas_clips_are_the_long_runs_in_pieces_of_a_minute_at_most(lengths):
    clips = della_santa(audio_cnn=np.concatenate([[0.9] * length + [0.1] for length in lengths]))
    assert sum(end - start for start, end in clips) == sum(length for length in lengths if length >= 3)
    assert all(end - start <= 60 for start, end in clips)
    assert all(before[1] <= after[0] for before, after in itertools.pairwise(clips))
