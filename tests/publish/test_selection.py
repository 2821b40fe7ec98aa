import math
from itertools import pairwise, product

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from matchreel.errors import InvalidInput
from matchreel.render.knapsack import best_offers
from matchreel.render.options import ReelOptions
from matchreel.render.selection import SHORTEST_CUT_S, plan_reel
from matchreel.render.spans import Span
from matchreel.render.verdicts import Verdict
from tests.publish.staging import analysis_of, highlight

MATCH = [
    highlight(100, 130, "shot", 0.95),
    highlight(300, 330, "goal", 0.5),
    highlight(500, 530, "yellow_card", 0.7),
    highlight(700, 730, "goal", 0.6),
    highlight(900, 930, None, 0.4),
]


def chosen(seconds, verdicts=(), spans=None, **options):
    return plan_reel(analysis_of(1000, MATCH), ReelOptions(seconds=seconds, **options), verdicts, spans)


def numbers(cuts):
    return [number for cut in cuts for number in cut.highlights]


@st.composite
def matches(draw):
    highlights, end_s = [], 0
    for _ in range(draw(st.integers(1, 8))):
        start_s = end_s + draw(st.just(0) | st.floats(0, 90))
        end_s = start_s + draw(st.floats(8, 60))
        event, score = draw(st.sampled_from(["goal", "shot", None])), draw(st.floats(0, 1))
        highlights.append(highlight(start_s, end_s, event, score, draw(st.floats(start_s, end_s))))
    return highlights


@given(matches(), st.floats(10, 300), st.sampled_from([{}, {"goal": Span(lead_s=12, tail_s=40, worth=3)}]))
def test_a_reel_fits_fills_repeats_nothing_and_keeps_its_goals(highlights, seconds, spans):
    cuts = plan_reel(analysis_of(highlights[-1].end_s, highlights), ReelOptions(seconds=seconds), spans=spans)

    length_s = sum(cut.duration_s for cut in cuts)
    assert length_s <= seconds + 1e-4
    assert all(before.end_s <= after.start_s for before, after in pairwise(cuts))
    assert cuts[0].start_s >= 0 and cuts[-1].end_s <= highlights[-1].end_s
    if seconds >= 15 and sum(each.end_s - each.start_s for each in highlights) >= seconds:
        assert length_s >= 0.95 * seconds
    goals = {number for number, each in enumerate(highlights, start=1) if each.event == "goal"}
    assert len(goals & set(numbers(cuts))) >= min(len(goals), seconds // SHORTEST_CUT_S)
    for cut in cuts:
        assert all(cut.start_s - 1e-6 <= highlights[n - 1].peak_s <= cut.end_s + 1e-6 for n in cut.highlights)


offers = st.lists(st.tuples(st.integers(0, 9), st.integers(-9, 9)), min_size=1, max_size=4)


@given(st.lists(offers, min_size=1, max_size=4), st.integers(0, 25), st.integers(0, 25), st.integers(0, 4))
def test_the_knapsack_equals_trying_everything(groups, least, most, needed):
    def worth(taken):
        length, value = sum(offer[0] for offer in taken), sum(offer[1] for offer in taken)
        return value - 5 * (length < least) if length <= most else -math.inf

    needed = min(needed, len(groups))
    best = max(worth(taken) for count in range(needed, len(groups) + 1) for taken in product(*groups[:count]))
    assume(best > -math.inf)
    places = best_offers(groups, least, most, 5, needed)
    assert len(places) >= needed
    assert worth([group[place] for group, place in zip(groups, places, strict=False)]) == best


def test_better_scored_clips_are_trimmed_and_dropped_before_a_goal():
    assert numbers(chosen(12)) == [2, 4]
    assert numbers(chosen(18)) == [1, 2, 4]


def test_best_first_leads_with_the_goals():
    assert numbers(chosen(200, order="best")) == [4, 2, 1, 3, 5]


def test_filters_and_weights_take_events_as_people_type_them():
    assert numbers(chosen(200, events=["Yellow card", "OTHER"])) == [3, 5]
    assert numbers(chosen(200, weights={"goal": 0})) == [1, 3, 5]
    assert numbers(chosen(12, weights={"goal": 0.2, "yellow-card": 9})) == [3]


def test_inclusions_and_exclusions_override_all_else():
    assert numbers(chosen(12, include=[5], exclude=[4], events=["goal"])) == [2, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": [6]}, "no highlight 6"),
        ({"include": [1], "exclude": [1]}, "both included and excluded"),
        ({"include": [1, 2, 3]}, "do not fit in 12 s"),
    ],
)
def test_impossible_choices_are_named(options, message):
    with pytest.raises(InvalidInput, match=message):
        chosen(12, **options)


def test_a_learned_span_gives_a_goal_its_celebration():
    first = chosen(300, spans={"goal": Span(lead_s=10, tail_s=40)}, events=["goal"])[0]
    assert (first.start_s, first.end_s) == (300, 375)


def test_an_editors_verdicts_steer_the_reel():
    verdicts = [
        Verdict(highlight=2, verdict="rejected", start_s=300, end_s=330),
        Verdict(highlight=5, verdict="accepted", start_s=912, end_s=918),
        Verdict(highlight=None, verdict="accepted", start_s=20, end_s=26, event="corner"),
    ]
    added, goal, trimmed = chosen(18, verdicts)

    assert (added.start_s, added.end_s, added.event, added.exact) == (20, 26, "corner", True)
    assert goal.highlights == (4,)
    assert (trimmed.start_s, trimmed.end_s, trimmed.exact) == (912, 918, True)
