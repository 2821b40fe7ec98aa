"""Samples a recording's key frames, then looks closely only where the score changed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.match.scoreboard import ClockRun, Scoreboard, ScoreChange, clock_text, usual_rate
from matchreel.media.stills import Still
from matchreel.signals.picture.scoreboard.bug import Sighting
from matchreel.signals.picture.scoreboard.choice import Match, choose_match
from matchreel.signals.picture.scoreboard.clock import Rate, Tick, clock_runs, read_ticks
from matchreel.signals.picture.scoreboard.replays import replayed, until_last_live
from matchreel.signals.picture.scoreboard.sampling import Picture
from matchreel.signals.picture.scoreboard.scores import Reading, Spell, decode_scores
from matchreel.signals.picture.scoreboard.search import find_bugs
from matchreel.sports import ScoringRules

_SAMPLES = 300
# A clock that runs down stops often, so it has to be seen more often.
_WIDEST_SPACING_S, _WIDEST_IF_CLOCK_STOPS_S = 20, 8
# With fewer key frames than this, or wider apart, the frames between them are decoded too.
_FEWEST_KEY_FRAMES, _WIDEST_KEY_FRAMES_S = 16, 30
_CLOSE_SPACING_S = 1
_LONGEST_CLOSE_LOOK_S = 30
# Where there are many changes, key frames this near together place each well enough.
_MANY_CHANGES, _NEAR_KEY_FRAMES_S = 12, 3
_SAMPLING_SHARE = 0.9
_DIRECTIONS: dict[str | None, Rate] = {"up": 1, "down": -1}


def read_scoreboard(
    picture: Picture, rules: ScoringRules, on_progress: OnProgress = ignore_progress
) -> Scoreboard | None:
    """None if no score bug was found."""
    duration_s, interval_s = picture.duration_s, picture.key_frame_interval_s()
    keys_suffice = interval_s <= min(_WIDEST_KEY_FRAMES_S, duration_s / _FEWEST_KEY_FRAMES)
    widest_s = _WIDEST_IF_CLOCK_STOPS_S if rules.clock == "down" else _WIDEST_SPACING_S
    spacing_s = min(max(_CLOSE_SPACING_S, duration_s // _SAMPLES), widest_s)
    times_s: list[float] = []

    def sampled() -> Iterator[Still]:
        for still in picture.stills(spacing_s, key_frames_only=keys_suffice):
            times_s.append(still.time_s)
            on_progress(_SAMPLING_SHARE * min(1, still.time_s / max(duration_s, 1)))
            yield still

    match = choose_match(find_bugs(sampled()), len(times_s))
    if match is None:
        return None

    def look_closely(stretches: list[tuple[float, float]], *, keys_only: bool) -> None:
        for stretch in stretches:
            for still in picture.stills(_CLOSE_SPACING_S, key_frames_only=keys_only, between_s=stretch):
                times_s.append(still.time_s)
                for bug, _ in match.bugs:
                    bug.watch(still)
            on_progress(_SAMPLING_SHARE)

    if keys_suffice or spacing_s > _CLOSE_SPACING_S:
        stretches = _unsettled(match, rules, [0, *times_s, duration_s])
        are_enough = len(stretches) > _MANY_CHANGES and interval_s <= _NEAR_KEY_FRAMES_S
        # The key frames that were passed over narrow each stretch, for far less decoding.
        if are_enough or 2 * interval_s < spacing_s:
            look_closely(stretches, keys_only=True)
            stretches = [] if are_enough else _unsettled(match, rules, [0, *times_s, duration_s])
        look_closely(stretches, keys_only=False)
    return scoreboard_of(match, rules, sorted(set(times_s)))


def _unsettled(match: Match, rules: ScoringRules, times_s: list[float]) -> list[tuple[float, float]]:
    """The stretches in which the score changed, or may have."""
    sightings = match.sightings()
    sure, possible = _spells(sightings, rules), _spells(sightings, rules, eager=True)
    # Far more of the second means that the bug is hard to read, and more frames will not help.
    spells = possible if len(possible) <= 2 * len(sure) + _MANY_CHANGES else sure
    spells = until_last_live(spells, lambda time_s: sightings[time_s].tick)
    return _stretches_with_changes(spells, sorted(set(times_s)))


def _clock_runs(sightings: dict[float, Sighting], rules: ScoringRules) -> list[ClockRun]:
    ticks = read_ticks(list(sightings), lambda time_s: sightings[time_s].tick)
    return clock_runs(ticks, _DIRECTIONS.get(rules.clock))


def _without_replays(sightings: dict[float, Sighting], rules: ScoringRules) -> dict[float, Sighting]:
    rate = _DIRECTIONS.get(rules.clock) or usual_rate(_clock_runs(sightings, rules))
    spells = _spells(sightings, rules, eager=True)
    replays = replayed(spells, lambda time_s: sightings[time_s].tick, rate, has_rules=bool(rules.steps))
    return {
        time_s: sighting
        for time_s, sighting in sightings.items()
        if not any(replay.first_s <= time_s <= replay.last_s for replay in replays)
    }


def _spells(sightings: dict[float, Sighting], rules: ScoringRules, *, eager: bool = False) -> list[Spell]:
    readings = [
        Reading(time_s, (sighting.scores[0].numbers, sighting.scores[1].numbers))
        for time_s, sighting in sightings.items()
    ]
    return decode_scores(readings, rules.steps, eager=eager)


def _stretches_with_changes(spells: list[Spell], times_s: list[float]) -> list[tuple[float, float]]:
    """Between two scores, and at both ends. Where the bug was long away, only as it went and as it came."""
    edges = [times_s[0], *(edge for spell in spells for edge in spell[1:]), times_s[-1]]
    stretches = []
    for last_seen_s, end_s in zip(edges[::2], edges[1::2], strict=True):
        start_s = times_s[bisect_right(times_s, last_seen_s) - 1]
        went_s = times_s[min(bisect_right(times_s, start_s) + 1, len(times_s) - 1)]
        came_s = times_s[max(bisect_left(times_s, end_s) - 2, 0)]
        if end_s - start_s > _LONGEST_CLOSE_LOOK_S and went_s < came_s:
            stretches += [(start_s, went_s), (came_s, end_s)]
        elif end_s - start_s > 1.5 * _CLOSE_SPACING_S:
            stretches.append((start_s, end_s))
    return stretches


def scoreboard_of(match: Match, rules: ScoringRules, times_s: list[float]) -> Scoreboard | None:
    sightings = _without_replays(match.sightings(), rules)
    if not (spells := _spells(sightings, rules)):
        return None
    board = Scoreboard(
        teams=match.teams,
        changes=[
            ScoreChange(at_s=first_s, score=score, last_seen_s=last_s) for score, first_s, last_s in spells
        ],
        seen=_in_view(times_s, sightings),
        clock_runs=_clock_runs(sightings, rules),
    )
    changes = [_with_clock(change, board, sightings[change.at_s].tick) for change in board.changes]
    return board.model_copy(update={"changes": changes})


def _with_clock(change: ScoreChange, board: Scoreboard, tick: Tick | None) -> ScoreChange:
    """The frame's own clock, if a run bears it out, and else the run's."""
    clock_s, period = board.clock_at(change.at_s), board.period_at(change.at_s)
    if tick:
        for run in board.clock_runs:
            unseen_s = max(run.start_s - tick.time_s, tick.time_s - run.end_s, 0)
            nearest_s = run.clock_at(min(max(tick.time_s, run.start_s), run.end_s))
            if unseen_s <= _LONGEST_CLOSE_LOOK_S and abs(nearest_s - tick.clock_s) <= unseen_s + 1.5:
                clock_s, period = tick.clock_s, run.period
    clock = None if clock_s is None else clock_text(clock_s)
    return change.model_copy(update={"clock": clock, "period": period})


def _in_view(times_s: list[float], sightings: dict[float, Sighting]) -> list[tuple[float, float]]:
    stretches: list[tuple[float, float]] = []
    for before_s, time_s in pairwise([-1, *times_s]):
        if time_s in sightings:
            stretches.append((stretches.pop()[0] if before_s in sightings else time_s, time_s))
    return stretches
