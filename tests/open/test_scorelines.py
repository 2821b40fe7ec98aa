import numpy as np
import pytest

from matchreel.models.open_commentary.scorelines import given_the_score, scorelines
from matchreel.transcripts.cues import Cue

DOUBT = -1.0


def said(*texts):
    """One every 200 s."""
    cues = [Cue(start_s=200 * place, end_s=200 * place + 3, text=text) for place, text in enumerate(texts)]
    return scorelines(cues, "en")


def log_odds_of_goals(*texts):
    """Of one in doubt between each text and the next."""
    seconds = range(100, 200 * len(texts) - 100, 200)
    return given_the_score(seconds, np.full(len(seconds), DOUBT), said(*texts))


@pytest.mark.parametrize("text", ["It's 2-1.", "1:2", "two one", "Northbridge 1, East Vale 2."])
def test_a_scoreline_is_read_however_it_is_put(text):
    assert [token for _, token in said(text)] == ["2=1"]


def test_a_formation_is_no_scoreline_and_a_repeat_counts_once():
    assert not said("They play 4-4-2.", "He scored 2 in 3 games.")
    assert len(said("1-0, 1-0, it is 1-0!")) == 1


def test_the_goal_is_where_the_score_changes():
    stays, changes, stays_again = log_odds_of_goals("0-0", "0-0", "1-0", "1-0")
    assert max(stays, stays_again) < DOUBT
    assert changes > 0


def test_without_scorelines_the_odds_stay():
    assert log_odds_of_goals("A throw.", "A pass.", "A cross.") == pytest.approx([DOUBT, DOUBT], abs=0.01)


def test_another_matchs_score_makes_no_goal():
    assert log_odds_of_goals("1-0", "1-0", "Elsewhere it is 2-0.", "1-0", "1-0").max() < DOUBT
