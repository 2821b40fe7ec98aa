import math
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from matchreel.errors import InvalidInput, NothingToShow
from matchreel.render.candidates import SHORTEST_CUT_S
from matchreel.render.knapsack import best_offers
from matchreel.render.options import ReelOptions
from matchreel.render.selection import plan_reel
from matchreel.render.spans import Span
from matchreel.render.verdicts import Verdict, reviewed_cuts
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


@given(matches(), st.floats(6, 200), st.sampled_from([{}, {"shot": Span(lead_s=5, tail_s=9, worth=0.3)}]))
def test_no_highlight_is_left_out_for_a_worse_one(highlights, seconds, spans):
    cuts = plan_reel(analysis_of(highlights[-1].end_s, highlights), ReelOptions(seconds=seconds), spans=spans)

    ranks = {number: (each.event == "goal", each.score) for number, each in enumerate(highlights, start=1)}
    worst_taken = min(ranks.pop(number) for number in numbers(cuts))
    assert all(rank <= (worst_taken[0], worst_taken[1] + 1e-9) for rank in ranks.values())


@st.composite
def reviews(draw):
    highlights = draw(matches())
    duration_s, verdicts = highlights[-1].end_s + 40, []
    for number, each in enumerate(highlights, start=1):
        start_s = max(each.start_s + draw(st.just(0) | st.integers(-20, 3)), 0)
        end_s = each.end_s + draw(st.just(0) | st.integers(-4, 20))
        if verdict := draw(st.sampled_from([None, "accepted", "rejected"])):
            edges = (start_s, end_s) if verdict == "accepted" else (each.start_s, each.end_s)
            verdicts.append(Verdict(highlight=number, verdict=verdict, start_s=edges[0], end_s=edges[1]))
    added_s = draw(st.floats(0, duration_s - 9))
    verdicts.append(Verdict(highlight=None, verdict="accepted", start_s=added_s, end_s=added_s + 9))
    return analysis_of(duration_s, highlights), verdicts


@given(reviews(), st.floats(10, 200))
def test_a_reviewed_reel_holds_only_its_cards_and_the_edited_ones_whole(review, seconds):
    analysis, verdicts = review
    spans = {event: Span(lead_s=20, tail_s=40) for event in ("goal", "shot")}
    cuts = plan_reel(analysis, ReelOptions(seconds=seconds), verdicts, spans)
    cards = reviewed_cuts(analysis.highlights, verdicts)

    def holds(stretches, time_s):
        return any(each.start_s - 1e-3 <= time_s <= each.end_s + 1e-3 for each in stretches)

    assert sum(cut.duration_s for cut in cuts) <= seconds + 1e-3
    assert all(before.end_s <= after.start_s + 1e-6 for before, after in pairwise(cuts))
    for cut in cuts:
        assert all(holds(cards, time_s) for time_s in np.linspace(cut.start_s, cut.end_s, 200))
        for card in cards:
            if card.exact and set(card.highlights) & set(cut.highlights):
                assert holds([cut], card.start_s) and holds([cut], card.end_s)


def test_a_trimmed_clip_that_is_too_long_is_left_out_and_the_error_says_so():
    verdicts = [Verdict(highlight=2, verdict="accepted", start_s=302, end_s=322)]
    assert numbers(chosen(15, verdicts, events=["goal"])) == [4]
    with pytest.raises(NothingToShow, match="goes in whole"):
        chosen(15, verdicts, events=["goal"], exclude=[4])


def test_an_editors_title_wins_and_another_event_drops_the_detected_one():
    titled = [each.model_copy(update={"title": "Sánchez 29' (2-0)"}) for each in MATCH[:3]]
    changes = [{}, {"title": "The winner"}, {"event": "corner"}]
    verdicts = [
        Verdict(highlight=number, verdict="accepted", start_s=1, end_s=9, **change)
        for number, change in enumerate(changes, start=1)
    ]
    assert [(cut.event, cut.label) for cut in reviewed_cuts(titled, verdicts)] == [
        ("shot", "Sánchez 29' (2-0)"),
        ("goal", "The winner"),
        ("corner", "Corner"),
    ]
