"""From single readings, some of them wrong, to the story of the score and of the clock."""

from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.match.scoreboard import Scoreboard, ScoreChange
from matchreel.signals.picture.scoreboard.clock import Tick, clock_runs
from matchreel.signals.picture.scoreboard.replays import replayed
from matchreel.signals.picture.scoreboard.scores import Reading, Spell, decode_scores
from matchreel.signals.picture.scoreboard.words import clock_in


def decoded(scores, steps):
    readings = [Reading(at_s, ({home: 0.95}, {away: 0.95})) for at_s, (home, away) in enumerate(scores)]
    return [(spell.first_s, spell.score) for spell in decode_scores(readings, steps)]


@given(
    st.lists(st.sampled_from([(1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (0, 3)]), max_size=8),
    st.lists(st.integers(0, 199), min_size=9, max_size=9),
)
def test_a_misreading_of_each_score_changes_nothing(gains, misread):
    story = list(
        accumulate(gains, lambda score, gain: (score[0] + gain[0], score[1] + gain[1]), initial=(4, 2))
    )
    scores = [
        score
        for score, wrong in zip(story, misread, strict=False)
        for score in [score] * 4 + [(wrong, score[1])] + [score] * 4
    ]
    assert decoded(scores, (1, 2, 3)) == [(9 * place, score) for place, score in enumerate(story)]


def test_a_leap_is_dated_from_its_first_sight():
    assert decoded([(0, 0)] * 10 + [(3, 0)] * 10, (1,)) == [(0, (0, 0)), (10, (3, 0))]


def test_a_score_that_is_shown_for_a_few_seconds_is_no_disallowed_goal():
    assert decoded([(0, 0)] * 20 + [(1, 0)] * 8 + [(0, 0)] * 20, (1,)) == [(0, (0, 0))]


@pytest.mark.parametrize(("again_s", "is_replay"), [(40, True), (200, False)])
def test_with_no_clock_only_a_quick_return_tells_a_replay(again_s, is_replay):
    old = Spell((0, 0), 26, again_s - 1)
    spells = [Spell((0, 0), 0, 19), Spell((1, 0), 20, 25), old, Spell((1, 0), again_s, 300)]
    assert replayed(spells, lambda _: None, 1, has_rules=True) == [old] * is_replay


@given(st.sampled_from([1, -1]), st.integers(3, 26), st.integers(0, 5999))
def test_a_clock_runs_and_stops_through_a_misreading(rate, place, misread_s):
    shown = [700 + rate * (min(at_s, 40) + max(at_s - 80, 0)) for at_s in range(120)]
    ticks = [Tick(at_s, shown[at_s]) for at_s in range(0, 120, 4)]
    ticks[place] = ticks[place]._replace(clock_s=misread_s)
    change = ScoreChange(at_s=0, score=(0, 0), last_seen_s=120)
    board = Scoreboard(changes=[change], clock_runs=clock_runs(ticks, rate))
    instants_s = (2, 30, 60, 90, 115)
    assert [board.clock_at(at_s) for at_s in instants_s] == pytest.approx(
        [shown[it] for it in instants_s], abs=2
    )


@pytest.mark.parametrize(
    ("text", "clock_s"),
    [
        ("05:47", 347),
        ("O5.47", 347),
        ("0547", 347),
        ("104:10", 6250),
        ("53.2", 53),
        ("24", None),
        ("5:77", None),
    ],
)
def test_a_clock_is_read_however_it_is_spelt(text, clock_s):
    assert clock_in(text) == clock_s
