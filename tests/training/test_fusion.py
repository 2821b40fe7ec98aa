from dataclasses import replace

import numpy as np
import pytest

from matchreel.detectors.clips import choose_clips
from matchreel.detectors.deciding import decide, signals_wanted
from matchreel.errors import InvalidInput
from matchreel.evidence import Evidence
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.sports import named_sport
from matchreel.training.fusion import fit_model
from tests.training.staging import score_model, staged_match

MATCHES = [staged_match(number) for number in range(4)]


def fitted(matches, base=None):
    return fit_model(matches, named_sport("general"), Models(base), name="club", data="staged")


def clips_of(evidence, models):
    detection = decide(evidence, Options(), models)
    return choose_clips(detection.moments, evidence.duration_s, detection.threshold)


@pytest.fixture(scope="module")
def models():
    return Models(Bundle.from_bytes(fitted(MATCHES).to_bytes()))


def test_an_unseen_match_gets_its_highlights_under_the_users_own_labels(models):
    match = staged_match(9)
    clips = clips_of(match.evidence, models)
    assert [clip.event for clip in clips] == [label.name for label in match.labels]
    assert [clip.peak_s for clip in clips] == pytest.approx([label.time_s for label in match.labels], abs=4)
    assert all(sum(clip.evidence.values()) == pytest.approx(clip.score) for clip in clips)


@pytest.mark.parametrize(("signal", "least_f1"), [("yamnet", 0.9), ("loudness", 0.7)])
def test_it_copes_with_a_missing_signal(models, signal, least_f1):
    assert score_model([staged_match(9, [signal])], Options(), models)["f1"] >= least_f1


@pytest.mark.parametrize("series", [{}, {"loudness": {"score": np.zeros(300)}}])
def test_silence_has_no_highlights(models, series):
    assert clips_of(Evidence(300, series, []), models) == []


def test_the_model_chooses_the_signals_unless_the_user_is_searching(models):
    assert signals_wanted(Options(), models) == ("loudness", "yamnet", "scoreboard")
    assert "zero_shot" in signals_wanted(Options(look_for=("a dunk",)), models)


def test_the_same_data_gives_the_same_file(models):
    assert fitted(MATCHES).to_bytes() == models.own.to_bytes()
    assert models.own.card.matches == [match.match for match in MATCHES]


def test_labelled_intervals_set_the_clips_length():
    def widened(match):
        return replace(
            match, labels=[replace(it, start_s=it.start_s - 4, end_s=it.end_s + 8) for it in match.labels]
        )

    clips = clips_of(staged_match(9).evidence, Models(fitted(map(widened, MATCHES[:2]))))
    assert {clip.end_s - clip.start_s for clip in clips} == {12}


def test_a_model_keeps_the_signals_of_the_one_it_builds_on():
    parts = {"audio_cnn.safetensors": b"kept", "fusion_names.safetensors": b"stale"}
    base = Bundle.of(parts, name="base", data="", terms="", matches=["earlier"])
    bundle = fitted([replace(MATCHES[0], labels=MATCHES[0].labels[::2])], base)
    assert bundle.parts.keys() == {"audio_cnn.safetensors", "fusion.json", "fusion.safetensors"}
    assert bundle.card.matches == ["earlier", "match 0"]


def test_too_few_highlights_are_refused():
    with pytest.raises(InvalidInput, match="at least 2 highlights"):
        fitted([replace(MATCHES[0], labels=[])])
