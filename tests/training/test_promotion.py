"""When a model fitted to feedback may replace the current one. The matches are staged."""

from dataclasses import replace

import numpy as np
import pytest

from matchreel.datasets.labelled import Label
from matchreel.evaluation.scoring import count_hits
from matchreel.evidence import Moment
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.training.promotion import SIGNIFICANCE, Comparison, fit_and_compare
from tests.training.staging import staged_match


def finding(found, of=10):
    """A match in which these highlights are found. The first is its goal."""
    labels = [Label("shot" if place else "goal", 100 * place + 5, 100 * place + 5) for place in range(of)]
    return count_hits([Moment(100 * it + 5, 100 * it, 100 * it + 10, 0.5) for it in found], labels, 1000)


def compared(new, current, **more):
    return Comparison(list(map(str, range(len(new)))), new, current, **more)


def firsts(*counts):
    return [finding(range(count)) for count in counts]


def test_a_steady_gain_is_promoted():
    assert compared(firsts(9, 8, 9), firsts(4, 4, 5)).objection is None


def test_a_gain_on_one_match_could_be_chance():
    comparison = compared(firsts(10, 5, 4, 5), firsts(2, 5, 5, 5))
    assert comparison.gain > 0.1
    assert "chance" in comparison.objection


def test_a_model_that_finds_fewer_goals_is_never_promoted():
    comparison = compared([finding(range(1, 10)), *firsts(9, 9, 9)], firsts(2, 2, 2, 2))
    assert comparison.p_value < 0.001
    assert "1 fewer of the accepted goals" in comparison.objection
    assert "goals" in compared(firsts(9, 9, 9), firsts(2, 2, 2), goals_lost=1).objection


@pytest.mark.parametrize(("matches", "highlights"), [(0, 10), (2, 10), (3, 1)])
def test_too_little_proves_nothing(matches, highlights):
    new, current = ([finding(found, highlights)] * matches for found in (range(highlights), []))
    assert "review more" in compared(new, current).objection


@pytest.mark.parametrize("matches", [3, 8])
def test_equally_good_models_seldom_pass(matches):
    random = np.random.default_rng(0)

    def drawn():
        return firsts(*(1 + random.binomial(9, 0.5, matches)))

    passed = [compared(drawn(), drawn()).objection is None for _ in range(300)]
    assert np.mean(passed) < SIGNIFICANCE


def late(number):
    """The editor wants what comes 22 s after each stir, which the built-in model leaves out."""
    match = staged_match(number, duration_s=500)
    return replace(match, labels=[Label("Huddle", it.time_s + 22, it.time_s + 22) for it in match.labels])


def test_only_matches_that_the_current_model_never_saw_are_compared():
    matches = [late(number) for number in range(4)]
    bundle, first = fit_and_compare(matches[:3], Options(), Models())
    assert first.objection is None
    assert bundle.card.matches == first.matches == ["match 0", "match 1", "match 2"]
    _, second = fit_and_compare(matches, Options(), Models(bundle))
    assert second.matches == ["match 3"]


def test_a_match_is_scored_by_a_model_that_never_saw_it():
    matches = [late(0), *(replace(late(number), labels=[]) for number in (1, 2))]
    _, comparison = fit_and_compare(matches, Options(), Models())
    assert (comparison.new[0].events.total(), comparison.new[0].found.total()) == (4, 0)
