"""Whatever the detector makes of each step, highlights keep their order, their ids and their distance."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from matchreel.match.scoreboard import ClockRun, Scoreboard, ScoreChange
from matchreel.results import Highlight
from matchreel.streaming.pace import Pace
from matchreel.streaming.splicing import joined_boards, joined_series
from matchreel.streaming.tracking import Tracker
from tests.live.staging import check_order, finals

STEP_S = 12


@st.composite
def steps(draw):
    """For each, clips that do not overlap, and that come, go and shift at will."""
    found = []
    for now_s in range(STEP_S, STEP_S * draw(st.integers(2, 24)), STEP_S):
        edges = sorted(draw(st.sets(st.integers(max(now_s - 150, 0), now_s), max_size=6)))
        spans = zip(edges[::2], edges[1::2], strict=False)
        score = draw(st.sampled_from([0.5, 0.9]))
        found.append(
            (now_s, [Highlight(start_s=a, end_s=b, peak_s=(a + b) / 2, score=score) for a, b in spans])
        )
    return found


def followed(tracker, some, last_s):
    return [it for now_s, clips in some for it in tracker.advance(clips, now_s, is_last=now_s == last_s)]


@given(steps(), st.data())
def test_a_highlight_is_announced_once_even_across_a_take_over(some, data):
    last_s, death = some[-1][0], data.draw(st.integers(0, len(some) - 1))
    before = followed(Tracker(), some[:death], last_s)
    # The next worker starts from older evidence, and so takes some steps again.
    changes = before + followed(Tracker(before), some[data.draw(st.integers(0, death)) :], last_s)
    check_order(changes)
    kept = sorted(finals(changes), key=lambda it: it.start_s)
    assert all(first.end_s <= second.start_s for first, second in pairwise(kept))


def test_what_fades_is_retracted_but_not_what_flickers():
    strong = Highlight(start_s=0, end_s=10, peak_s=8, score=0.9)
    told = followed(Tracker(), [(10, [strong]), (12, []), (14, [strong]), (30, []), (60, [])], None)
    assert [(it.type, it.heard_until_s) for it in told] == [
        ("highlight.found", 10),
        ("highlight.retracted", 60),
    ]


def test_the_costliest_signal_is_dropped_while_steps_are_slow_and_comes_back():
    signals = SimpleNamespace(spent_s={}, dropped=[])
    pace = Pace(signals)

    def step(took_s, step_s):
        signals.spent_s |= {"loudness": 0.1, "whisper": 0.8 * took_s, "yamnet": 0.1 * took_s}
        return pace.note(took_s, step_s)

    assert not any(step(6, 20) for _ in range(9))  # It is catching up by itself.
    *_, notice = (step(9, 8) for _ in range(3))
    assert signals.dropped == ["whisper"] and "dropped whisper" in notice
    assert sum(bool(step(0.5, 2)) for _ in range(100)) == 1 and not signals.dropped


def test_a_signal_that_was_away_leaves_no_shift_in_its_curve():
    joined = joined_series({"score": np.arange(3.0)}, {"score": np.arange(5.0, 9)}, origin_s=5, cut_s=6)
    assert joined["score"].tolist() == [0, 1, 2, 2, 2, 2, 6, 7, 8]


def test_a_scoreboard_read_in_sliding_windows_does_not_grow_with_them():
    board = None
    for now_s in range(10, 300, 2):
        from_s = max(now_s - 60, 0)
        spells = [((0, 0), from_s, min(now_s, 98)), ((1, 0), max(from_s, 100), now_s)]
        changes = [ScoreChange(score=score, at_s=a, last_seen_s=b) for score, a, b in spells if a <= b]
        run = ClockRun(start_s=from_s, end_s=now_s, clock_s=600 + from_s, rate=1)
        board = joined_boards(board, Scoreboard(changes=changes, seen=[(from_s, now_s)], clock_runs=[run]))
    assert [(it.at_s, it.score) for it in board.changes] == [(0, (0, 0)), (100, (1, 0))]
    assert board.seen == [(0, 298)] and len(board.clock_runs) == 1 and board.clock_at(200) == 800
