"""From a scoreboard's changes to named, placed and titled highlights, on staged readings."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.evidence import Evidence, Moment, Proposals
from matchreel.match.players import Player
from matchreel.match.scoreboard import ClockRun, Scoreboard, ScoreChange
from matchreel.match.teams import full_names
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.result import analysis_of
from matchreel.pipeline.titles import title
from matchreel.sports import ScoringRules
from matchreel.transcripts.cues import Cue

DURATION_S = 1200
FROM_KICK_OFF = [ClockRun(start_s=0, end_s=DURATION_S, clock_s=0, rate=1)]
PLAYERS = (Player(name="Alexis Sánchez", team="Arsenal"), Player(name="Silvio Proto", team="Anderlecht"))


def board(*scores, runs=FROM_KICK_OFF, hidden_s=1):
    """Each score is (when first shown, home, away)."""
    ends = [at_s - hidden_s for at_s, *_ in scores[1:]] + [DURATION_S]
    changes = [
        ScoreChange(at_s=at_s, score=score, last_seen_s=max(end_s, at_s))
        for (at_s, *score), end_s in zip(scores, ends, strict=True)
    ]
    return Scoreboard(teams=("ARL", "AND"), changes=changes, clock_runs=runs)


def analysed(scoreboard, *, roars=(), moments=(), said=(), players=(), **options):
    score = np.full(DURATION_S, 0.05)
    for start_s in roars:
        score[start_s : start_s + 8] = 0.98
    evidence = Evidence(
        DURATION_S,
        {signal: {"score": score} for signal in ("loudness", "yamnet")},
        [Cue(start_s=at_s, end_s=at_s + 3, text=text) for at_s, text in said],
        {"commentary": Proposals([0.02] * DURATION_S, list(moments), 0.28)} if moments else {},
        scoreboard=scoreboard,
        players=players,
    )
    return analysis_of(evidence, Options(**{"sport": "football"} | options), Models()).result


def called(event, peak_s, score=0.95):
    return Moment(peak_s, peak_s - 15, peak_s + 12, score, event)


@pytest.mark.parametrize("sport", ["football", "general"])
def test_a_goal_is_placed_by_its_roar_though_the_bug_changes_late(sport):
    (goal,) = analysed(board((0, 0, 0), (330, 1, 0)), roars=[300], sport=sport).highlights
    assert goal.peak_s == pytest.approx(301, abs=2)
    assert (goal.event, goal.scoreline, goal.team, goal.title) == (
        "goal",
        (1, 0),
        "ARL",
        "Goal: ARL 6' (1-0)",
    )
    assert goal.clock[:4] == "05:0" and goal.score > 0.95
    assert max(goal.evidence, key=goal.evidence.get) == "scoreboard"


def test_a_goal_that_the_words_misnamed_is_one_clip_with_its_scorer():
    said = [(301, "Alexis Sánchez! What a finish from Sánchez!"), (310, "Sánchez scores again.")]
    moments = [called("free_kick", 300, 0.34)]
    (goal,) = analysed(
        board((0, 1, 0), (310, 2, 0)), roars=[300], moments=moments, said=said, players=PLAYERS
    ).highlights
    assert (goal.title, goal.players, goal.team) == ("Sánchez 6' (2-0)", ["Alexis Sánchez"], "Arsenal")


def test_a_player_of_the_side_that_did_not_score_is_not_its_scorer():
    said = [(301, "Proto! Silvio Proto!"), (310, "A goal, and Proto is furious.")]
    (goal,) = analysed(board((0, 0, 0), (310, 1, 0)), roars=[300], said=said, players=PLAYERS).highlights
    assert (goal.players, goal.team) == ([], "Arsenal")


def test_where_the_score_stays_there_was_no_goal():
    (save,) = analysed(board((0, 0, 0)), moments=[called("goal", 300)]).highlights
    assert (save.event, save.scoreline) == ("shot", (0, 0))


def test_a_goal_that_the_bug_could_not_have_shown_stands_with_no_scoreline():
    (goal,) = analysed(board((0, 0, 0)), moments=[called("goal", DURATION_S - 8)]).highlights
    assert (goal.event, goal.scoreline) == ("goal", None)


def test_a_goals_replay_is_no_second_goal():
    result = analysed(board((0, 0, 0), (306, 1, 0)), roars=[300], moments=[called("goal", 355)])
    assert [clip.event for clip in result.highlights] == ["goal"]


@pytest.mark.parametrize(
    ("scoreboard", "said"),
    [
        (board((0, 0, 0), (306, 1, 0), (420, 0, 0)), []),
        (board((0, 0, 0)), [(310, "But it won't count, the flag is up.")]),
    ],
)
def test_a_goal_that_was_taken_back_is_named_so(scoreboard, said):
    (clip,) = analysed(scoreboard, roars=[300], moments=[called("goal", 300)], said=said).highlights
    assert clip.event == "disallowed_goal" and clip.title.startswith("Disallowed goal")
    assert clip.scoreline == (0, 0)


@pytest.mark.parametrize("aftermath", [{}, {"roars": [300]}, {"moments": [called("goal", 298)]}])
def test_a_goal_that_fell_between_two_joined_clips_is_reported_and_not_invented(aftermath):
    runs = [
        ClockRun(start_s=0, end_s=300, clock_s=0, rate=1),
        ClockRun(start_s=300, end_s=DURATION_S, clock_s=400, rate=1),
    ]
    result = analysed(board((0, 0, 0), (301, 1, 0), runs=runs), **aftermath)
    assert "goal" not in [clip.event for clip in result.highlights]
    assert "1-0 by 5:01" in result.warnings[0]


def test_a_gains_size_names_it_and_the_state_of_the_game_ranks_it():
    last_quarter = [ClockRun(start_s=0, end_s=DURATION_S, clock_s=DURATION_S, rate=-1, period=4)]
    scores = [(0, 80, 86), (100, 81, 86), (200, 83, 86), (300, 83, 87), (400, 86, 87), (1190, 88, 87)]
    clips = analysed(board(*scores, runs=last_quarter), sport="basketball", threshold=0.01).highlights
    events = ["free_throw", "basket", "free_throw", "three_pointer", "basket"]
    assert [clip.event for clip in clips] == events
    free_throw, basket, _, three, winner = clips
    assert free_throw.score < basket.score < 0.5 < three.score < winner.score
    assert winner.title == "Basket: ARL with 0:12 left (88-87)"


def test_esports_counts_rounds_and_a_new_map_takes_none_back():
    timer = [ClockRun(start_s=0, end_s=100, clock_s=100, rate=-1)]
    result = analysed(board((0, 12, 9), (200, 13, 9), (500, 0, 0), (700, 0, 1), runs=timer), sport="esports")
    assert [(clip.event, clip.scoreline) for clip in result.highlights] == [
        ("round_won", (13, 9)),
        ("round_won", (0, 1)),
    ]


def test_a_search_takes_the_clock_but_no_goals_from_the_scoreboard():
    said = 0.9 * (np.arange(DURATION_S) == 300)
    series = {"zero_shot": {"score": said, "events": said[:, None]}}
    evidence = Evidence(DURATION_S, series, [], scoreboard=board((0, 0, 0), (700, 1, 0)))
    clips = analysis_of(evidence, Options(sport="football", look_for=("a streaker",)), Models()).highlights
    assert [(clip.event, clip.scoreline) for clip in clips] == [("a streaker", (0, 0))]


@given(
    st.lists(
        st.tuples(st.integers(0, DURATION_S), st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=12
    ),
    st.sampled_from(["football", "basketball", "esports", "general"]),
    st.integers(0, 200),
)
def test_any_readings_give_sound_clips(scores, sport, hidden_s):
    clips = analysed(board(*sorted(scores), hidden_s=hidden_s), roars=[300], sport=sport).highlights
    assert all(0 <= it.start_s <= it.peak_s <= it.end_s <= DURATION_S and it.title for it in clips)
    assert all(before.end_s <= after.start_s for before, after in pairwise(clips))
    assert sum(clip.event == "goal" for clip in clips) < len(scores)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"event": "goal", "players": ("Kevin De Bruyne",), "scoreline": (2, 0)}, "De Bruyne 29' (2-0)"),
        ({"event": "goal", "players": ("Mikel Arteta",), "detail": "penalty"}, "Arteta (penalty) 29'"),
        ({"event": "goal", "detail": "penalty", "team": "Arsenal"}, "Goal (penalty): Arsenal 29'"),
        ({"event": "goal", "detail": "own goal", "team": "Arsenal"}, "Own goal 29'"),
        (
            {"event": "penalty", "detail": "missed", "players": ("Mikel Arteta",)},
            "Missed penalty: Arteta 29'",
        ),
        ({"event": "red_card", "detail": "second yellow"}, "Red card (second yellow) 29'"),
        ({}, "Highlight 29'"),
    ],
)
def test_a_title_says_what_is_known(fields, expected):
    assert title(Moment(1, 0, 2, 0.5, minute="29", **fields), None, ScoringRules(), "en") == expected


def test_a_title_follows_the_language():
    card = Moment(65, 0, 90, 0.5, "red_card", detail="second yellow", players=("Sergio Ramos",))
    titles = [title(card, None, ScoringRules(), language) for language in ("es", "ru", "it")]
    assert titles == [
        "Tarjeta roja (doble amarilla): Ramos en el 1:05",
        "Красная карточка (вторая жёлтая): Ramos на 1:05",
        "Red card (second yellow): Ramos at 1:05",
    ]


@pytest.mark.parametrize(
    ("shown", "teams", "expected"),
    [
        (("ARL", "AND"), ["Anderlecht", "Arsenal"], ["Arsenal", "Anderlecht"]),
        (("MUN", "MCI"), ["Manchester City", "Manchester United"], ["Manchester United", "Manchester City"]),
        (("BVB", "BAY"), ["Dortmund", "Bayern München"], ["Dortmund", "Bayern München"]),
        (("LIV", "CHE"), ["Anderlecht", "Arsenal"], [None, None]),
    ],
)
def test_a_bugs_short_names_are_matched_to_the_line_up(shown, teams, expected):
    assert list(map(full_names(shown, teams).get, shown)) == expected
