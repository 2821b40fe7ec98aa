"""How the forecast of an editor's cut steers a reel."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.render.options import ReelOptions
from matchreel.render.selection import plan_reel
from matchreel.render.spans import learned_spans
from matchreel.render.verdicts import Verdict
from matchreel.results import Break, Highlight, Timeline
from tests.publish.staging import analysis_of, highlight

GOAL = Highlight(start_s=88, end_s=112, peak_s=100, score=0.95, event="goal")
CARD = Highlight(start_s=290, end_s=310, peak_s=300, score=0.8, event="yellow_card")


def reel(kept_s, breaks=(), verdicts=(), **options):
    editor = np.zeros(600)
    for time_s in kept_s:
        editor[max(time_s - 5, 0) : time_s + 5] = 0.5
    timeline = Timeline(threshold=0.3, score=[0] * 600, signals={}, editor=editor.tolist())
    analysis = analysis_of(600, [GOAL, CARD], breaks=breaks).model_copy(update={"timeline": timeline})
    return plan_reel(analysis, ReelOptions(**options), verdicts, learned_spans("football"))


def shows(cuts, time_s):
    return any(cut.start_s <= time_s <= cut.end_s for cut in cuts)


def test_a_near_miss_joins_the_reel_but_never_before_a_highlight():
    assert [shows(reel([100, 450], seconds=30), time_s) for time_s in (100, 300, 450)] == [True, True, True]
    assert not shows(reel([100, 450], seconds=13), 450)


def test_a_reviewed_match_gets_no_filler_and_no_longer_cuts():
    cuts = reel(
        [80, 120, 450],
        seconds=200,
        verdicts=[Verdict(highlight=1, verdict="accepted", start_s=88, end_s=112)],
    )
    assert [(cut.start_s, cut.end_s) for cut in cuts] == [(88, 112), (290, 310)]


@pytest.mark.parametrize("options", [{"events": ["goal"]}, {"weights": {"other": 0}}])
def test_a_filter_keeps_it_out(options):
    assert not shows(reel([100, 450], seconds=60, **options), 450)


@given(st.lists(st.integers(0, 599)), st.integers(1, 300))
def test_cuts_fit_and_stay_clear_of_each_other_and_of_what_is_excluded(kept_s, seconds):
    cuts = reel(kept_s, seconds=seconds, exclude=[2])
    assert sum(cut.duration_s for cut in cuts) <= seconds + 1e-6
    assert all(before.end_s <= after.start_s for before, after in pairwise(cuts))
    assert all(0 <= cut.start_s < cut.end_s <= 290 or 310 <= cut.start_s < cut.end_s <= 600 for cut in cuts)


@given(st.lists(st.integers(0, 599)), st.integers(1, 300))
def test_no_cut_reaches_into_a_break(kept_s, seconds):
    cuts = reel(kept_s, [Break(start_s=0, end_s=88), Break(start_s=112, end_s=290)], seconds=seconds)
    assert all(88 <= cut.start_s < cut.end_s <= 112 or cut.start_s >= 290 for cut in cuts)


@given(st.lists(st.integers(0, 599)), st.integers(1, 60))
def test_there_is_no_filler_while_a_highlight_is_left_out(kept_s, seconds):
    numbers = [cut.highlights for cut in reel(kept_s, seconds=seconds)]
    assert () not in numbers or {1, 2} == {number for each in numbers for number in each}


def test_a_named_highlight_is_not_dropped_for_weaker_ones_without_a_name():
    highlights = [
        highlight(20, 45, None, 0.29),
        highlight(100, 125, "free_kick", 0.45),
        highlight(200, 225, None, 0.31),
    ]
    for seconds in (8, 14, 30):
        cuts = plan_reel(
            analysis_of(300, highlights), ReelOptions(seconds=seconds), (), learned_spans("football")
        )
        assert (2,) in [cut.highlights for cut in cuts]
