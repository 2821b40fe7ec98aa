"""Each rule of the untrained detectors, on staged curves."""

import numpy as np
import pytest

from matchreel.core.series import sigmoid
from matchreel.detectors.deciding import decide, find_clips
from matchreel.detectors.log_odds import weighted_log_odds
from matchreel.evidence import Evidence, Moment, Proposals
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.result import analysis_of

DURATION_S = 1200


def curve(*bursts, quiet=0.05, loud=0.98):
    score = np.full(DURATION_S, quiet)
    for start_s, end_s in bursts:
        score[start_s:end_s] = loud
    return score


def heard(*bursts, events=None, breaks=(), **columns):
    series = {"loudness": {"score": curve(*bursts)}, "yamnet": {"score": curve(*bursts), **columns}}
    return Evidence(DURATION_S, series, [], events or {}, list(breaks))


def clips(evidence, **options):
    return find_clips(evidence, Options(**options), Models())[1]


def proposed(*moments):
    return {"commentary": Proposals([0.02] * DURATION_S, list(moments), threshold=0.28)}


def test_a_roar_is_a_highlight_that_begins_before_it():
    (clip,) = clips(heard((300, 308)))
    assert clip.peak_s == pytest.approx(301, abs=2)
    assert clip.start_s == clip.peak_s - 15
    assert sum(clip.evidence.values()) == pytest.approx(clip.score)


def test_a_reading_that_half_the_recording_reaches_is_no_evidence():
    often = [(start_s, start_s + 40) for start_s in range(0, DURATION_S, 60)]
    assert weighted_log_odds(heard(*often))["loudness"].max() < 0.1
    assert weighted_log_odds(heard((300, 340)))["loudness"].max() > 2


def test_music_cancels_the_sound():
    assert not clips(heard((300, 308), music=curve((285, 325), quiet=0, loud=1)))


def test_the_score_ranks_the_seconds_as_its_only_signal_does():
    """Calm play included, and with no shift in time."""
    loudness = sigmoid(np.random.default_rng(0).uniform(-5, 2, 60)).repeat(20)
    score = decide(Evidence(DURATION_S, {"loudness": {"score": loudness}}, []), Options(), Models()).score
    for second in (2, 17):
        assert np.array_equal(score[second::20].argsort(), loudness[::20].argsort())


def test_words_are_moved_back_further_than_a_roar():
    burst = {"score": curve((300, 306))}
    odds = weighted_log_odds(Evidence(DURATION_S, {"loudness": burst, "zero_shot": burst}, []))
    first_s = {signal: np.flatnonzero(part > part.min() + 0.01)[0] for signal, part in odds.items()}
    assert first_s["loudness"] - first_s["zero_shot"] == 6


def test_the_threshold_follows_the_recording_within_its_bounds():
    noisy = np.random.default_rng(0).beta(0.3, 1, 120).repeat(10)
    busy = Evidence(DURATION_S, {signal: {"score": noisy} for signal in ("loudness", "yamnet")}, [])
    assert decide(heard(), Options(), Models()).threshold == 0.5
    assert decide(busy, Options(), Models()).threshold == 0.8


def test_a_break_holds_no_highlight_and_cuts_a_clip_short():
    (clip,) = clips(heard((300, 308), (400, 408), breaks=[(310, 500)]))
    assert clip.start_s < 300 < clip.end_s == 310


def test_a_roar_raises_an_event_and_sets_its_instant_but_never_over_a_goal():
    shot, goal = Moment(304, 285, 315, 0.85, "shot"), Moment(700, 685, 715, 0.901, "goal")
    raised, silent_goal = clips(heard((300, 308), events=proposed(shot, goal)), sport="football")
    assert shot.score < raised.score < silent_goal.score
    assert raised.peak_s == pytest.approx(301, abs=2) != shot.peak_s


def test_a_roar_that_no_words_explain_is_kept_unnamed_and_its_curve_agrees():
    analysis = analysis_of(heard((300, 308), events=proposed()), Options(sport="football"), Models())
    (clip,) = analysis.highlights
    assert clip.event is None and 0.28 < clip.score < 0.9
    inside = analysis.timeline.score[int(clip.start_s) : int(clip.end_s)]
    assert analysis.timeline.score[int(clip.peak_s)] == max(inside) == clip.score


def test_words_that_find_nothing_cost_the_sound_no_highlight():
    series = {"loudness": {"score": curve((300, 308), loud=0.5)}}
    (alone,) = clips(Evidence(DURATION_S, series, []))
    (beside,) = clips(Evidence(DURATION_S, series, [], proposed()))
    assert (beside.start_s, beside.end_s) == (alone.start_s, alone.end_s)
    shots = [Moment(at_s, at_s - 10, at_s + 10, 0.8, "shot") for at_s in (100, 700)]
    assert [it.event for it in clips(Evidence(DURATION_S, series, [], proposed(*shots)))] == ["shot", "shot"]


def test_words_that_propose_nothing_do_not_drown_the_sound_s_curve():
    random = np.random.default_rng(0)
    noise = {"commentary": Proposals(random.uniform(0, 0.2, DURATION_S).tolist(), [], threshold=0.28)}
    series = {"loudness": {"score": curve((300, 600), quiet=0.02, loud=0.1)}}
    score = decide(Evidence(DURATION_S, series, [], noise), Options(), Models()).score
    assert score[305:595].min() > score[605:].max()


@pytest.mark.parametrize("events", [{}, proposed(Moment(100, 90, 110, 0.6, "kill"))], ids=["sum", "events"])
def test_the_chat_raises_a_highlight_of_its_own_in_a_quiet_stretch(events):
    evidence = heard((100, 108), events=events)
    evidence.series["chat"] = {"score": curve((690, 710), quiet=0.15, loud=0.7)}
    roar, chat = clips(evidence)
    assert roar.start_s < 100 < roar.end_s and chat.start_s < 700 < chat.end_s
    assert chat.evidence == {"chat": chat.score}


def test_an_event_that_the_chat_erupts_at_keeps_its_name_and_ranks_no_lower_than_the_chat_alone():
    kills = [Moment(at_s, at_s - 15, at_s + 8, 0.3, "kill") for at_s in (100, 700)]
    chat = {"score": curve((300, 320), (695, 715), quiet=0.15, loud=0.9)}
    plain, alone, both = clips(Evidence(DURATION_S, {"chat": chat}, [], proposed(*kills)))
    assert plain.score < alone.score <= both.score < 0.9 and both.event == "kill"
    assert sum(both.evidence.values()) == pytest.approx(both.score)
