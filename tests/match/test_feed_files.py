"""Feeds and line-ups, as people and programs write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.match.feed import FeedEvent, parse_feed
from matchreel.match.players import Player, parse_players

GOAL = FeedEvent(event="goal", minute=45, added=2, player="Alexis Sánchez", team="Arsenal")


@pytest.mark.parametrize(
    "text",
    [
        "minute,event,player,team\n45+2,goal,Alexis Sánchez,Arsenal\n",
        "The match;;;\r\n\r\nTeam;Min;Type;Scorer\r\nArsenal;45'+2';GOAL!;Alexis Sánchez\r\n;;;\r\n",
        'time,event,player,team\nHT,Half time,,\n45 + 2,Goal,"Sánchez, Alexis",Arsenal\n',
        "elapsed\textra\tevent\tplayer\tteam\n45.0\t2\tgoal\tAlexis Sánchez\tArsenal\n",
        json.dumps(
            {
                "events": [
                    {"minute": "45+2", "type": "Goal", "player": GOAL.player, "team": {"name": "Arsenal"}}
                ]
            }
        ),
    ],
)
def test_a_feed_reads_the_same_however_it_was_saved(text):
    assert parse_feed(text, "feed") == (GOAL,)


@pytest.mark.parametrize(
    ("column", "typed", "when"),
    [
        ("minute", "29'", {"minute": 29}),
        ("clock", "28:02", {"clock_s": 1682}),
        ("clock", "28:02:00", {"clock_s": 1682}),
        ("clock", "45:00+1:30", {"clock_s": 2790, "period": 1}),
        ("clock", "Q3 4:32", {"clock_s": 272, "period": 3}),
        ("time", "1:02:03", {"time_s": 3723}),
        ("time", "95.5", {"time_s": 95.5}),
    ],
)
def test_times_are_read_as_people_write_them(column, typed, when):
    assert parse_feed(f"{column},event\n{typed},goal", "feed") == (FeedEvent(event="goal", **when),)


@pytest.mark.parametrize(
    ("row", "event", "detail"),
    [
        ("own_goal,", "goal", "own goal"),
        ("Goal,Arteta (pen)", "goal", "penalty"),
        ("penalty_missed,", "penalty", "missed"),
        ("Second yellow card,", "red_card", "second yellow"),
        ("Goal disallowed (VAR),", "disallowed_goal", None),
        ("Goal kick,", "goal_kick", None),
        ("3PT made,", "three_pointer", None),
        ("Tarjeta amarilla,", "yellow_card", None),
        ("Auswechslung,", "substitution", None),
        ("Красная карточка,", "red_card", None),
        ("Пенальти,", "penalty", None),
        ("Home run,", "home_run", None),
    ],
)
def test_events_get_matchreels_names(row, event, detail):
    (found,) = parse_feed(f"minute,event,player\n9,{row}", "feed")
    assert (found.event, found.detail) == (event, detail)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("team,name\nArsenal,Özil", "no header with a column called 'event'"),
        ("minute,event\n", "lists no event"),
        ("minute,event\n9,goal\nsoon,goal", "line 3: 'soon' is not a match time"),
        ("event,player\ngoal,Özil", "line 2: .*no `minute`, `clock` or `time`"),
        ("minute,event,player\n9,,Özil", "line 2: it has no `event`"),
        ('[{"minute": 9,', "not valid JSON"),
    ],
)
def test_a_bad_feed_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInput, match=f"feed.csv.*{cause}"):
        parse_feed(text, "feed.csv")


@pytest.mark.parametrize(
    "text",
    [
        "team,name,number\nArsenal,Mesut Özil,11\n",
        "Line-ups\n\nNo.;Surname;First name;Club\n11.0;Özil;Mesut;Arsenal\n11;Özil;Mesut;Arsenal\n",
        'Team,Player,Shirt\nArsenal,"Özil, Mesut (c)",#11\n',
        '```json\n[{"team": "Arsenal", "players": [{"name": "Mesut Özil", "number": 11}]}]\n```\n',
    ],
)
def test_a_line_up_reads_the_same_however_it_was_saved(text):
    assert parse_players(text, "players") == (Player(name="Mesut Özil", team="Arsenal", number=11),)


def test_a_column_settles_what_one_cell_leaves_open():
    feed = parse_feed("time;event;team\n62,5;goal;ARSENAL\n3.700;goal;Arsenal\n3.800;goal;Arsenal.", "feed")
    assert [(it.time_s, it.team) for it in feed] == [(at_s, "Arsenal") for at_s in (62.5, 3700, 3800)]


def test_too_much_is_refused():
    with pytest.raises(LimitExceeded, match="5,000 events"):
        parse_feed("minute,event\n" + "9,goal\n" * 5001, "feed")
    with pytest.raises(LimitExceeded, match="500 players"):
        parse_players("name\n" + "".join(f"Player {n}\n" for n in range(501)), "players")


CELLS = st.text("0123456789+:'. -Qgoal", max_size=8) | st.text(max_size=6)


@given(st.sampled_from(["minute", "clock", "time"]), st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=3))
def test_any_cells_are_read_or_refused(column, rows):
    text = json.dumps([{column: when, "event": event or "goal", "name": name} for when, event, name in rows])
    for parse in (parse_feed, parse_players):
        try:
            read = parse(text, "file")
        except InvalidInput as error:
            assert str(error).startswith("file")
        else:
            # The service stores them as JSON.
            assert read and all(it == it.model_validate_json(it.model_dump_json()) for it in read)
