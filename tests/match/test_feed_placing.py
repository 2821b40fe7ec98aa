"""From a feed's rows to highlights, on staged roars, words and readings of a score bug."""

from itertools import cycle, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matchreel.evidence import Evidence, Moment, Proposals
from matchreel.match.feed import parse_feed
from matchreel.match.players import parse_players
from matchreel.match.scoreboard import ClockRun, Scoreboard, ScoreChange
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.result import analysis_of
from matchreel.transcripts.cues import Cue

PLAYERS = parse_players(
    "team,name\nArsenal,Alexis Sánchez\nArsenal,Mikel Arteta\nArsenal,Nacho Monreal\n"
    "Anderlecht,Anthony Vanden Borre\nAnderlecht,Aleksandar Mitrović\nAnderlecht,Sacha Kljestan",
    "players",
)
# Each with the clock's second, and what is said then.
EVENTS = [
    ("9,goal,A. Sanchez,", 500, "Sanchez scores! What a goal from Alexis Sanchez!"),
    ("21,Yellow card,Kljestan,", 1230, "That is a yellow card for Kljestan."),
    ("34,goal,Mitrovic,", 2010, "Mitrovic! A goal for Mitrovic, who equalises!"),
    ("45+2,goal,Arteta,", 2785, "Arteta scores! A goal by Arteta, and they take the lead!"),
    ("58,Yellow card,Monreal,", 3440, "Monreal is booked, a yellow card for Monreal."),
    ("77,goal,Vanden Borre,", 4590, "Vanden Borre scores! The goal is Vanden Borre's."),
]
FEED = "minute,event,player,team\n" + "\n".join(row for row, *_ in EVENTS)
TALK = [*["They keep the ball in midfield for a while."] * 6, "They could do with a goal here."]
TITLES = [
    *("Sánchez 9'", "Yellow card: Kljestan 21'", "Mitrović 34'", "Arteta 45+2'"),
    *("Yellow card: Monreal 58'", "Vanden Borre 77'"),
]


def analysed(feed, duration_s=1200, *, roars=(), said=(), moments=(), board=None, players=PLAYERS, **options):
    score = np.full(duration_s, 0.05)
    for start_s in roars:
        score[start_s : start_s + 8] = 0.98
    evidence = Evidence(
        duration_s,
        {signal: {"score": score} for signal in ("loudness", "yamnet")},
        [Cue(start_s=at_s, end_s=at_s + 3, text=text) for at_s, text in sorted(said)],
        {"commentary": Proposals([0.02] * duration_s, list(moments), 0.28)} if moments else {},
        scoreboard=board,
        players=players,
        feed=parse_feed(feed, "feed"),
    )
    return analysis_of(evidence, Options(**options), Models()).result


def broadcast(feed=FEED, kick_offs_s=(300, 3700), late_s=0, from_s=0, until_s=7000, **options):
    """Also gives the instants of the events that it holds."""
    times_s = [
        at_s + late_s - from_s + (kick_offs_s[0] if at_s < 3000 else kick_offs_s[1] - 2700)
        for _, at_s, _ in EVENTS
    ]
    held = [(at_s, it) for at_s, it in zip(times_s, EVENTS, strict=True) if 0 < at_s < until_s - from_s]
    said = [(at_s, text) for at_s, (*_, text) in held]
    said += zip(range(0, until_s - from_s - 3, 20), cycle(TALK))
    roars = [at_s for at_s, (row, *_) in held if "goal" in row]
    return analysed(feed, until_s - from_s, roars=roars, said=said, **options), [at_s for at_s, _ in held]


def bug(*scores, clock_s=0, rate=1, period=None, teams=("ARS", "AND")):
    """Each score is (when first shown, home, away)."""
    ends_s = [at_s - 1 for at_s, *_ in scores[1:]] + [1200]
    return Scoreboard(
        teams=teams,
        changes=[
            ScoreChange(at_s=at_s, score=score, last_seen_s=end_s)
            for (at_s, *score), end_s in zip(scores, ends_s, strict=True)
        ],
        clock_runs=[ClockRun(start_s=0, end_s=1200, clock_s=clock_s, rate=rate, period=period)],
    )


def holds_each(result, times_s):
    clips = result.highlights
    return len(clips) == len(times_s) and all(
        a.start_s < b < a.end_s for a, b in zip(clips, times_s, strict=True)
    )


@settings(max_examples=8)
@given(
    st.integers(100, 900), st.integers(0, 500), st.integers(-60, 60), st.sampled_from(["general", "football"])
)
def test_each_event_is_one_highlight_whenever_the_halves_start(lead_in_s, interval_s, late_s, sport):
    result, times_s = broadcast(
        kick_offs_s=(lead_in_s, lead_in_s + 2900 + interval_s), late_s=late_s, sport=sport
    )
    assert holds_each(result, times_s)
    assert [clip.title for clip in result.highlights] == TITLES
    assert (result.highlights[2].players, result.highlights[2].team) == (
        ["Aleksandar Mitrović"],
        "Anderlecht",
    )
    assert result.highlights[0].evidence.keys() == {"feed", "loudness", "yamnet"}
    assert not result.warnings


def test_a_ticker_may_list_the_newest_first_and_say_things_twice():
    header, *rows = FEED.splitlines()
    result, times_s = broadcast(
        "\n".join([header, *rows[:4:-1], "58,Red card,Monreal,", *rows[4::-1], rows[0]])
    )
    assert holds_each(result, times_s)
    assert result.highlights[4].title == "Red card (second yellow): Monreal 58'"


@pytest.mark.parametrize(
    ("stretch", "titles", "outside"),
    [({"until_s": 3300}, TITLES[:4], "77' goal"), ({"from_s": 3600}, TITLES[4:], "9' goal (Alexis Sánchez)")],
)
def test_one_half_takes_its_share_of_the_whole_feed(stretch, titles, outside):
    result, times_s = broadcast(**stretch)
    assert holds_each(result, times_s) and [clip.title for clip in result.highlights] == titles
    assert "outside the recording" in result.warnings[0] and outside in result.warnings[0]


@pytest.mark.parametrize(
    "sides",
    [
        [("Diego Costa", "Chelsea"), ("Edinson Cavani", "Paris"), ("Eden Hazard", "Chelsea")] * 2,
        [
            ("Sánchez", "Arsenal"),
            *((it, "Chelsea") for it in ("Costa", "Hazard", "Terry", "Willian", "Cahill")),
        ],
    ],
)
def test_another_matchs_feed_is_reported_and_changes_nothing(sides):
    rows = (
        f"{minute},goal,{name},{team}"
        for minute, (name, team) in zip((4, 15, 28, 52, 66, 85), sides, strict=True)
    )
    result, _ = broadcast("minute,event,player,team\n" + "\n".join(rows), players=())
    assert "another match" in result.warnings[0]
    assert result.highlights and not any(
        clip.players or "feed" in clip.evidence for clip in result.highlights
    )


@pytest.mark.parametrize(
    "when", ["minute,event,player\n29", "minute,event,player\n30", "clock,event,player\n28:20"]
)
def test_the_bugs_clock_places_a_goal_among_roars(when):
    board = bug((0, 1, 0), (510, 2, 0), clock_s=1200)
    result = analysed(f"{when},goal,Sanchez", roars=[200, 500, 900], board=board, sport="football")
    (goal,) = [clip for clip in result.highlights if clip.event]
    assert (goal.title, goal.clock[:4], goal.team) == ("Sánchez 29' (2-0)", "28:2", "Arsenal")
    assert {"feed", "scoreboard"} <= goal.evidence.keys()


def test_the_bugs_clock_places_what_made_no_sound():
    (card,) = analysed(
        "clock,event,player\n55:00,yellow,Monreal", board=bug((0, 2, 0), clock_s=2700)
    ).highlights
    assert card.peak_s == pytest.approx(600, abs=3)
    assert (card.event, card.scoreline) == ("yellow_card", (2, 0))


def test_a_clock_that_counts_down_places_its_own_quarters_events():
    feed = "period,clock,event,player\n2,5:00,dunk,Arteta\n3,5:00,dunk,Monreal"
    board = bug((0, 50, 48), clock_s=1200, rate=-1, period=3)
    result = analysed(feed, roars=[900], board=board, sport="basketball")
    assert [(clip.event, clip.players) for clip in result.highlights] == [("dunk", ["Nacho Monreal"])]
    assert "Arteta" in result.warnings[0]


def test_a_goal_that_the_bug_denies_is_reported_and_not_invented():
    feed = "minute,event\n3,goal\n9,goal\n15,goal"
    result = analysed(
        feed, roars=[500, 860], board=bug((0, 0, 0), (510, 1, 0), (870, 2, 0)), sport="football"
    )
    assert [clip.scoreline for clip in result.highlights] == [(1, 0), (2, 0)]
    assert result.warnings == ["These events of the feed could not be placed: 3' goal."]


def test_the_bugs_teams_give_another_matchs_feed_away():
    feed = "minute,event,team\n3,goal,Chelsea\n9,yellow,Paris\n15,goal,Paris"
    result = analysed(feed, board=bug((0, 0, 0)), sport="football")
    assert not result.highlights and "another match" in result.warnings[0]


def test_a_feeds_clock_needs_no_bug():
    rows = (f"{at_s // 60}:{at_s % 60:02}," + row.partition(",")[2] for row, at_s, _ in EVENTS[:3])
    result, times_s = broadcast("clock,event,player,team\n" + "\n".join(rows), until_s=2800, sport="football")
    assert holds_each(result, times_s)
    assert (result.highlights[0].title, result.highlights[0].clock) == ("Sánchez 9'", "08:20")


def test_the_files_own_time_is_believed_with_nothing_else_to_go_by():
    feed = "time,event,player\n1:40,goal,Arteta\n5:00,Home run,\n9:00,red,\n9:30,substitution,\n50:00,goal,"
    result = analysed(feed)
    assert holds_each(result, [100, 300, 540])
    assert [clip.event for clip in result.highlights] == ["goal", "home_run", "red_card"]
    assert result.highlights[0].clock is None
    assert result.warnings == ["These events of the feed seem to lie outside the recording: 50:00 goal."]


def test_the_feed_renames_a_goal_that_was_missed_and_unnames_one_that_never_was():
    moments = [
        Moment(at_s, at_s - 15, at_s + 12, *it)
        for at_s, it in {300: (0.3, "shot"), 800: (0.95, "goal")}.items()
    ]
    result = analysed("time,event\n302,goal", moments=moments, sport="football")
    assert [clip.event for clip in result.highlights] == ["goal", None]
    assert "13:20" in result.warnings[0]


@pytest.mark.parametrize(("rows", "event"), [("100,yellow", "goal"), ("100,yellow" + "\n900,sub" * 3, None)])
def test_only_a_whole_feed_says_that_no_goal_was_scored(rows, event):
    result = analysed(f"time,event\n{rows}", moments=[Moment(800, 785, 812, 0.95, "goal")], sport="football")
    assert [clip.event for clip in result.highlights] == ["yellow_card", event]


def test_a_search_leaves_the_feed_out_and_says_so():
    result = analysed("time,event\n100,goal", look_for=("a streaker",))
    assert not result.highlights and "feed was not used" in result.warnings[-1]


def test_a_penalty_that_is_scored_is_titled_so():
    result = analysed("time,event,player\n200,penalty,\n290,goal,Arteta", said=[(200, "Kljestan! Penalty!")])
    award, goal = result.highlights
    assert (award.event, award.players) == ("penalty", [])
    assert goal.title.startswith("Arteta (penalty) at 4:")


@pytest.mark.parametrize(
    ("row", "players"),
    [("goal,Arsenal", ["Alexis Sánchez"]), ("goal,Anderlecht", []), ("own goal,", [])],
)
def test_the_words_name_a_scorer_only_where_the_feed_allows(row, players):
    (goal,) = analysed(f"time,event,team\n500,{row}", said=[(500, EVENTS[0][2])], roars=[500]).highlights
    assert goal.players == players


KINDS = st.sampled_from(["goal", "penalty", "yellow_card", "red_card", "shot", "substitution"])


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 40) | st.integers(0, 330), KINDS), min_size=1, max_size=8),
    st.lists(st.integers(0, 300), max_size=3),
)
def test_every_timed_event_is_one_highlight_or_reported(rows, roars):
    feed = "time,event\n" + "\n".join(f"{at_s},{event}" for at_s, event in rows)
    result = analysed(feed, 300, roars=roars)
    clips = result.highlights
    assert all(0 <= it.start_s <= it.peak_s <= it.end_s <= min(300, it.start_s + 60.001) for it in clips)
    assert all(before.end_s <= after.start_s for before, after in pairwise(clips))
    reported = "".join(it.partition(": ")[2] + ", " for it in result.warnings if "events of the feed" in it)
    if not any("another match" in it for it in result.warnings):
        for event in {event for _, event in rows} - {"substitution"}:
            found = sum(clip.event == event for clip in clips) + reported.count(event.replace("_", " "))
            assert found == sum(it == event for _, it in rows)


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.integers(0, 130), KINDS), min_size=1, max_size=5),
    st.sampled_from(["minute,event\n{}", "clock,event\n{}:30", "period,clock,event\n2,{}:00"]),
    st.sampled_from([1, 30, 1200]),
    st.sampled_from([None, bug((0, 0, 0)), bug((0, 0, 0), (20, 0, 1), clock_s=700, rate=-1)]),
    st.sampled_from(["general", "football", "basketball"]),
)
def test_any_feed_gives_sound_clips(rows, form, duration_s, board, sport):
    header, row = form.split("\n")
    feed = "\n".join([header, *(f"{row.format(minute)},{event}" for minute, event in rows)])
    clips = analysed(feed, duration_s, roars=[15], board=board, sport=sport).highlights
    assert all(0 <= it.start_s <= it.peak_s <= it.end_s <= duration_s and it.title for it in clips)
    assert sum("feed" in clip.evidence for clip in clips) <= len(rows)
