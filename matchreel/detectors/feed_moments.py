"""Joins a feed's placed events to the detected moments, so that each event has one clip and no more."""

import bisect
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from matchreel.detectors.clips import MAX_CLIP_S
from matchreel.detectors.log_odds import shares
from matchreel.evidence import Detection, Moment
from matchreel.match.events import CARDS
from matchreel.match.feed import FeedEvent
from matchreel.match.placement import Placement
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.sports import Sport

_SIGNAL = "feed"
_SCORES = {"goal": 0.95, "red_card": 0.88, "penalty": 0.82, "disallowed_goal": 0.8}
_LEAST_SCORE, _BELOW_GOALS = 0.6, GOAL_FLOOR - 0.001
# A clip grows for as long as each second adds this chance of holding its event.
_PRICE_OF_A_SECOND = {"goal": 0.0005}
_USUAL_PRICE = 0.002
# Any nearer to a neighbour's clip, and `choose_clips` would join the two.
_MARGIN_S = 4.5
_ROOM_S = 2 * _MARGIN_S
_SHIFTS_S = sorted(range(-18, 19), key=lambda shift_s: (abs(shift_s), -shift_s))
_SAME_INSTANT_S = 10
_CELEBRATION_S, _REPLAYS_S = 45, 120


class Merged(NamedTuple):
    facts: list[Moment]
    """The feed's events and the changes of score."""
    guesses: list[Moment]
    crowded_out: list[Placement]
    """Those so close to several others that no clip of their own is left."""


def merge(placed: Sequence[Placement], detection: Detection, sport: Sport) -> Merged:
    placed = sorted(placed, key=lambda it: it.entry.event.event != "goal")
    reported, others = [], sorted(detection.moments, key=lambda moment: moment.peak_s)
    for placement in placed:
        detected = _detected_there(placement.entry.event, placement.instant_s, others)
        reported.append(_moment(placement, detected, sport, detection.threshold))
        others = [it for it in others if it is not detected]
    spaced = _spaced([*reported, *(it for it in others if it.scoreline)], len(detection.score) - 1)
    facts = _side_by_side(list(spaced.values()))
    guesses = _clear_of(facts, [it for it in others if not it.scoreline])
    return Merged(facts, guesses, [it for place, it in enumerate(placed) if place not in spaced])


def _moment(placement: Placement, detected: Moment | None, sport: Sport, threshold: float) -> Moment:
    event, peak_s = placement.entry.event, placement.instant_s
    if detected and (detected.scoreline or abs(detected.peak_s - peak_s) <= _SAME_INSTANT_S):
        is_same = detected.scoreline or detected.event in (None, event.event)
        peak_s = detected.peak_s if is_same else peak_s
    start_s, end_s = peak_s - sport.lead_s, peak_s + sport.tail_s
    if detected and detected.score >= threshold:
        start_s = max(min(start_s, detected.start_s), peak_s - MAX_CLIP_S / 2)
        end_s = min(max(end_s, detected.end_s), peak_s + MAX_CLIP_S / 2)
    start_s, end_s = _widened(start_s, end_s, placement)
    score = max(_SCORES.get(event.event, _LEAST_SCORE), min(threshold, _BELOW_GOALS))
    if detected:
        score = max(score, detected.score if event.event == "goal" else min(detected.score, _BELOW_GOALS))
    return Moment(
        peak_s=peak_s,
        start_s=start_s,
        end_s=end_s,
        score=score,
        event=event.event,
        evidence=shares((detected.evidence if detected else {}) | {_SIGNAL: score}, score),
        detail=event.detail,
        players=(event.player,) if event.player else (),
        team=event.team or (detected.team if detected else None),
        minute=event.minute_text,
        clock_s=event.clock_s,
        scoreline=detected.scoreline if detected else None,
    )


def _detected_there(event: FeedEvent, at_s: float, moments: list[Moment]) -> Moment | None:
    def is_it(moment: Moment) -> bool:
        if not moment.scoreline:
            return moment.start_s <= at_s <= moment.end_s
        # A change of score is an event of its own, unless the feed's is that very one.
        if {moment.event, event.event} & {"goal", "disallowed_goal", "penalty", *CARDS}:
            return moment.event == event.event or (moment.event == "score" and event.event == "goal")
        return abs(moment.peak_s - at_s) <= 2 * _SAME_INSTANT_S

    near = filter(is_it, _between(moments, at_s - _REPLAYS_S, at_s + _REPLAYS_S))
    return max(near, key=lambda it: (bool(it.scoreline), it.score - abs(it.peak_s - at_s) / 30), default=None)


def _between(moments: list[Moment], from_s: float, until_s: float) -> list[Moment]:
    first, last = (bisect.bisect(moments, at_s, key=lambda it: it.peak_s) for at_s in (from_s, until_s))
    return moments[first:last]


def _widened(start_s: float, end_s: float, placement: Placement) -> tuple[float, float]:
    """The less sure the instant, the longer the clip."""
    more_s = np.arange(max(int(MAX_CLIP_S - (end_s - start_s)), 0) + 1)
    seconds, held = placement.first_s + np.arange(len(placement.chances)), placement.chances.cumsum()
    before = np.interp(start_s + _MARGIN_S / 2 - more_s, seconds, held, 0)[:, None]
    until = np.interp(end_s - _MARGIN_S / 2 + more_s, seconds, held, 0)
    added_s = more_s[:, None] + more_s
    profit = until - before - added_s * _PRICE_OF_A_SECOND.get(placement.entry.event.event, _USUAL_PRICE)
    earlier_s, later_s = divmod(int(np.where(added_s <= more_s[-1], profit, -np.inf).argmax()), len(more_s))
    return start_s - earlier_s, end_s + later_s


def _spaced(moments: list[Moment], last_s: float) -> dict[int, Moment]:
    """By their places in the list. Of two at one instant, the lesser moves aside."""
    spaced, taken_s = {}, [-np.inf, np.inf]
    for place, moment in sorted(enumerate(moments), key=lambda pair: -pair[1].score):
        for peak_s in (min(moment.peak_s, last_s) + shift_s for shift_s in _SHIFTS_S):
            after = bisect.bisect(taken_s, peak_s)
            if max(taken_s[after - 1] + _ROOM_S, 0) <= peak_s <= min(taken_s[after] - _ROOM_S, last_s):
                taken_s.insert(after, peak_s)
                start_s = max(min(moment.start_s, peak_s - _MARGIN_S), peak_s + _MARGIN_S - MAX_CLIP_S)
                end_s = min(max(moment.end_s, peak_s + _MARGIN_S), start_s + MAX_CLIP_S)
                spaced[place] = replace(moment, peak_s=peak_s, start_s=start_s, end_s=end_s)
                break
    return spaced


def _side_by_side(moments: list[Moment]) -> list[Moment]:
    """Events close together each keep a clip."""
    ordered = sorted(moments, key=lambda moment: moment.peak_s)
    for place in range(1, len(ordered)):
        first, second = ordered[place - 1 : place + 1]
        if first.end_s > second.start_s:
            # A goal keeps as much of its clip as it can.
            wishes_s = [first.end_s] * (first.is_goal >= second.is_goal)
            wishes_s += [second.start_s] * (second.is_goal >= first.is_goal)
            border_s = float(np.clip(np.mean(wishes_s), first.peak_s + _MARGIN_S, second.peak_s - _MARGIN_S))
            first = replace(first, end_s=min(border_s, first.start_s + MAX_CLIP_S))
            second = replace(second, start_s=max(border_s, second.end_s - MAX_CLIP_S))
        ordered[place - 1 : place + 1] = first, second
    return ordered


def _clear_of(facts: list[Moment], guesses: list[Moment]) -> list[Moment]:
    """Without those that would be a second clip of an event, and with the rest cut to fit between."""
    kept = []
    for guess in guesses:
        near = _between(facts, guess.peak_s - _REPLAYS_S, guess.peak_s + MAX_CLIP_S)
        if not any(_repeats(guess, fact) for fact in near):
            start_s = max([guess.start_s, *(it.end_s for it in near if it.peak_s < guess.peak_s)])
            end_s = min([guess.end_s, *(it.start_s for it in near if it.peak_s > guess.peak_s)])
            kept.append(replace(guess, start_s=start_s, end_s=end_s))
    return kept


def _repeats(guess: Moment, fact: Moment) -> bool:
    end_s = max(fact.end_s + _MARGIN_S, fact.peak_s + _CELEBRATION_S * fact.is_goal)
    is_rare = fact.event in (*_SCORES, *CARDS)
    return fact.start_s - _MARGIN_S < guess.peak_s < end_s or (is_rare and guess.event == fact.event)
