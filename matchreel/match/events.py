"""What feeds call their events, and what matchreel calls them."""

import re
from typing import Literal, NamedTuple

from anyascii import anyascii

Detail = Literal["penalty", "own goal", "missed", "saved", "second yellow"]


class Kind(NamedTuple):
    event: str
    detail: Detail | None = None


_GOAL = r"(?:goals?|go+a*l+|tor|but)"
_PENALTY = r"(?:penalty|penalties|pen|pk|spot kick|penalt?i|penal|penal ti|elfmeter)"
_CANCELLED = (
    r"(?:disallowed|cancell?ed|annulled|overturned|ruled out|denied|revoked|rescinded|no|anulado|refuse)"
)
# The first rule whose patterns are all among an event's words names it.
_RULES: tuple[tuple[tuple[str, ...], Kind], ...] = (
    ((r"shoot ?out",), Kind("shootout_penalty")),
    ((r"field goal", r"miss|missed|no good"), Kind("miss")),
    ((r"field goal",), Kind("field_goal")),
    ((r"drop goal",), Kind("drop_goal")),
    ((r"goal ?kick",), Kind("goal_kick")),
    ((_GOAL, rf"{_CANCELLED}|offside"), Kind("disallowed_goal")),
    ((rf"{_PENALTY}|card", _CANCELLED), Kind("review")),
    ((r"own ?goal|o ?g|a[uv]togol|eigentor|propia|contre son camp|csc",), Kind("goal", "own goal")),
    ((_PENALTY, r"saved?"), Kind("penalty", "saved")),
    (
        (_PENALTY, r"miss|missed|misses|failed|not scored|wide|post|fallado|verschossen\w*|manque"),
        Kind("penalty", "missed"),
    ),
    ((rf"{_PENALTY}|p", rf"{_GOAL}|scored?|scores|converted"), Kind("goal", "penalty")),
    (
        (r"(?:second|2nd|two|double) (?:yellows?|booking)|yellow (?:to )?red|2 ?yc?|gelb rot\w*",),
        Kind("red_card", "second yellow"),
    ),
    ((r"red ?cards?|^red$|straight red|rc|sent off|sending off|send off|dismissal",), Kind("red_card")),
    ((r"yellow ?cards?|yellow$|yc|booking|booked|caution|cautioned",), Kind("yellow_card")),
    ((r"roja|rote?|rouge|krasnaya",), Kind("red_card")),
    ((r"amarilla|gelbe?|jaune|zheltaya",), Kind("yellow_card")),
    ((r"cambio|sustitucion|\w*wechs(?:el|lung)|remplacement|changement|zamena",), Kind("substitution")),
    ((r"^(?:var|review|video review)",), Kind("review")),
    ((r"off target|(?:shot|attempt) (?:missed|blocked|wide)|^miss$|missed (?:shot|attempt)",), Kind("miss")),
    ((r"on (?:target|goal)|(?:shot|attempt) saved|^(?:shot|attempt|chance)$|goal attempt",), Kind("shot")),
    ((r"^saved?$|goal line|keeper save",), Kind("save")),
    ((rf"{_GOAL}|^scored?s?$",), Kind("goal")),
    ((rf"^{_PENALTY}(?: (?:kick|awarded|won|given|conceded|confirmed))?$",), Kind("penalty")),
    (
        (r"subs?|subst|substitutions?|substitute|substituted|replacement|^change$|player (?:on|off)",),
        Kind("substitution"),
    ),
    ((r"half ?time|ht|full ?time|ft|final whistle|ends?",), Kind("period_end")),
    ((r"kick ?off|ko|tip ?off|starts?|begins|^(?:first|second|1st|2nd) half$",), Kind("kick_off")),
    ((r"^corner",), Kind("corner")),
    ((r"^(?:direct )?free ?kick$",), Kind("free_kick")),
    ((r"fouls?|handball|free ?kick",), Kind("foul")),
    ((r"^offside",), Kind("offside")),
    ((r"^throw ?in",), Kind("throw_in")),
    ((r"time ?out",), Kind("timeout")),
    ((r"(?:3|three) ?(?:pt|pts|point|pointer|pm)|^(?:three|triple)$", r"miss|missed"), Kind("miss")),
    ((r"(?:3|three) ?(?:pt|pts|pointer|pm|point (?:shot|made|basket))|^three$",), Kind("three_pointer")),
    ((r"dunk",), Kind("dunk")),
    ((r"^block|^blocked",), Kind("block")),
    ((r"free ?throw",), Kind("free_throw")),
    ((r"rebound",), Kind("rebound")),
    ((r"miss|missed|misses",), Kind("miss")),
    ((r"^td$",), Kind("touchdown")),
)

CARDS = ("yellow_card", "red_card")
ROUTINE = frozenset(
    {
        *("substitution", "kick_off", "period_end", "corner", "foul", "offside", "throw_in", "goal_kick"),
        *("review", "miss", "timeout", "free_throw", "rebound", "turnover", "jump_ball", "assist", "pass"),
        *("injury", "delay", "added_time", "stoppage_time", "injury_time", "clearance", "tackle", "cross"),
        *("ball_out_of_play", "comment", "commentary", "info", "line_up", "lineup", "whistle", "break"),
    }
)
"""These help to set a feed against the recording, but are no highlights."""


def event_kind(typed: str) -> Kind:
    """An event that no rule knows, such as `Home run`, keeps its own name: `home_run`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", anyascii(typed[:200]))
    words = " ".join(re.findall(r"[a-z0-9]+", spaced.lower().replace(":soccer:", " goal ")))
    for patterns, kind in _RULES:
        if all(re.search(rf"\b(?:{pattern})\b", words) for pattern in patterns):
            return kind
    return Kind(words.replace(" ", "_"))
