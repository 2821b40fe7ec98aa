"""A staged commentary model, whose one moment scores as each test says."""

import pytest

import matchreel
from matchreel.evidence import Moment, Proposals
from matchreel.streaming.signals import TrailingSignals
from matchreel.streaming.splicing import moved
from tests.live.staging import check_order

PEAK_S = 60


@pytest.fixture
def replayed(monkeypatch, tmp_path):
    """Gives the changes, and each time at which the model ran."""
    run, path = TrailingSignals._run, tmp_path / "half.vtt"
    path.write_text("WEBVTT\n\n00:00.000 --> 03:20.000\nThey pass it around\n")
    monkeypatch.setattr("matchreel.streaming.words.language_of_text", lambda text: "en")

    def replay(first_score, later_score, goal, **options):
        runs_s = []

        def staged(self, stage, from_s, inputs):
            if stage.name != "commentary":
                return run(self, stage, from_s, inputs)
            runs_s.append(now_s := int(self.evidence.duration_s))
            score = first_score if now_s < PEAK_S + 20 else later_score
            moment = Moment(PEAK_S, PEAK_S - 8, min(PEAK_S + 6, now_s), score, "shot")
            curve = [goal * (second == PEAK_S) for second in range(from_s, now_s)]
            moments = [moved(moment, -from_s)] if from_s < PEAK_S - 8 < now_s - 8 else []
            return Proposals([0.0] * len(curve), moments, 0.3, {"Goal": curve})

        monkeypatch.setattr(TrailingSignals, "_run", staged)
        changes = list(matchreel.live(path, sport="football", **options))
        check_order(changes)
        return [it.type.removeprefix("highlight.") for it in changes if "updated" not in it.type], runs_s

    return replay


@pytest.mark.parametrize(
    ("first_score", "later_score", "goal", "options", "told"),
    [
        (0.1, 0.1, 0.5, {}, ["found", "retracted"]),
        (0.2, 0.2, 0.0, {}, []),
        (0.35, 0.2, 0.0, {}, ["found", "final"]),
        (0.35, 0.1, 0.0, {}, ["found", "retracted"]),
        (0.1, 0.1, 0.5, {"threshold": 0.3}, []),
        (0.35, 0.2, 0.0, {"threshold": 0.3}, ["found", "retracted"]),
    ],
)
def test_a_likely_goal_is_called_early_and_a_wavering_score_is_kept(
    replayed, first_score, later_score, goal, options, told
):
    assert replayed(first_score, later_score, goal, **options)[0] == told


def test_the_model_runs_at_every_step_only_while_a_goal_may_be_near(replayed):
    _, runs_s = replayed(0.1, 0.1, 0.5)
    assert [it for it in runs_s if 50 <= it < 90] == [50, 58, 66, 68, 70, 78, 86]
