import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.datasets.labelled import Label, LabelledRecording
from matchreel.evaluation.details import detail_sums
from matchreel.evaluation.scoring import (
    count_hits,
    figures,
    held_by,
    holds,
    keeps_length_rule,
    shared_seconds,
)
from matchreel.evidence import Moment
from matchreel.training.commentary.reel_spans import learn_spans
from matchreel.transcripts.cues import Cue


def clip(start_s, end_s, score=0.5, event=None):
    return Moment((start_s + end_s) / 2, start_s, end_s, score, event)


def at(time_s, name="Shots on target", highlight=True):
    return Label(name, time_s, time_s, highlight)


def test_figures_worked_out_on_paper():
    first = count_hits(
        [clip(0, 30, 0.9, "goal"), clip(100, 130, 0.8, "goal"), clip(200, 220, 0.3)],
        [at(10, "Goal"), at(10), at(110, "Corner", highlight=False), at(210), at(300, "Goal")],
        600,
    )
    second = count_hits([clip(0, 20, 0.4)], [at(20, "Goal")], 400)
    assert figures([first, second]) == pytest.approx(
        {
            "precision": 3 / 4,
            "recall": 4 / 5,
            "f1": 2 * 0.75 * 0.8 / 1.55,
            "coverage": 0.1,
            "recall_at_budget": 2 / 5,  # 63 s hold the two best clips, both from the first recording.
            "goal_recall": 2 / 3,
            "goal_f1": 2 * (1 / 2) * (1 / 3) / (1 / 2 + 1 / 3),
            "mean_clip_s": 25,
            "max_clip_s": 30,
        }
    )


def test_no_clips_score_nothing_and_no_labels_leave_recall_undefined():
    assert figures([count_hits([], [at(5)], 60)])["f1"] == 0
    assert figures([count_hits([clip(0, 10)], [], 60)])["recall"] is None


def test_an_interval_is_found_once_and_not_by_a_graze():
    rally = Label(None, 100, 160)
    assert figures([count_hits([clip(80, 105)], [rally], 600)])["recall"] == 0
    both = figures([count_hits([clip(100, 125), clip(130, 155)], [rally], 6000)])
    assert (both["precision"], both["recall"], both["recall_at_budget"]) == (1, 1, 1)


@pytest.mark.parametrize(("lengths_s", "kept"), [([60, 20], True), ([61, 5], False), ([41, 41], False)])
def test_length_rule(lengths_s, kept):
    clips = [clip(100 * place, 100 * place + length_s) for place, length_s in enumerate(lengths_s)]
    assert keeps_length_rule(figures([count_hits(clips, [], 600)])) == kept


INTERVALS = st.lists(st.tuples(st.integers(0, 99), st.integers(1, 30)).map(lambda it: (it[0], sum(it))))


@given(INTERVALS, INTERVALS)
def test_shared_seconds_agree_with_counting_them(these, those):
    first, second = (
        {s for start, end in intervals for s in range(start, end)} for intervals in (these, those)
    )
    assert shared_seconds(these, those) == len(first & second)


@given(INTERVALS.filter(bool), st.lists(st.integers(0, 130), min_size=1))
def test_precision_and_recall_agree_with_their_definitions(intervals, times_s):
    found = figures([count_hits([clip(*it) for it in intervals], map(at, times_s), 130)])
    inside = [[start <= time_s <= end for time_s in times_s] for start, end in intervals]
    assert found["precision"] == sum(map(any, inside)) / len(intervals)
    assert found["recall"] == sum(map(any, zip(*inside, strict=True))) / len(times_s)
    assert found["recall_at_budget"] <= found["recall"]


def test_replays_and_recaps_taken_for_goals_are_counted():
    recording = LabelledRecording("match", "match", None, None, (at(100, "Goal"), at(1000, "Goal")))
    clips = [clip(90, 110, event="goal"), clip(140, 160, event="goal"), clip(500, 520, event="goal")]
    cues = [Cue(start_s=time_s, end_s=time_s + 2, text="He scored.") for time_s in (101, 505, 700)]
    sums = detail_sums(clips, [], recording, cues)
    assert (sums["replays_taken"], sums["goals_followed"]) == (1, 2)
    assert (sums["goal_talk_taken"], sums["goal_talk"]) == (1, 2)


def test_spans_follow_the_editor():
    clips = [clip(90, 110, 1, "goal"), clip(290, 310, 1, "yellow_card")]
    spans = learn_spans([(clips, [(88, 105)])] * 200)
    assert (spans["goal"].lead_s, spans["goal"].tail_s) == pytest.approx((12, 5), abs=1)
    assert spans["goal"].worth > 20 * spans["yellow_card"].worth


_SPANS = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 30)), max_size=12)


@given(_SPANS, _SPANS)
def test_trying_only_the_labels_near_a_clip_misses_none(clip_spans, label_spans):
    clips = [clip(start, start + length) for start, length in clip_spans]
    labels = [Label(None, start, start + length) for start, length in label_spans]
    every_pair = [[place for place, label in enumerate(labels) if holds(one, label)] for one in clips]
    assert list(map(sorted, held_by(clips, labels))) == every_pair


def test_a_scored_penalty_counts_only_in_a_clip_named_goal():
    labels = [at(time_s, name) for time_s in (100, 500) for name in ("Penalty", "Goal")]
    recording = LabelledRecording(
        "match", "match", None, None, (*labels, at(700, "Penalty"), at(900, "Goal"))
    )
    clips = [clip(90, 110, event="goal"), clip(490, 510, event="penalty"), clip(890, 910, event="goal")]
    sums = detail_sums(clips, [], recording, [])
    assert (sums["penalty_goals_named"], sums["penalty_goals"]) == (1, 2)
