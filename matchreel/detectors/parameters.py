"""Every number that the untrained detectors use. Each signal's own weight is in its declaration.

Log-odds and seconds, unless a name says otherwise. docs/accuracy.md says how they were set.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class FusionParameters:
    # From a curve to log-odds.
    full_weight: float = 2.85
    """Signals agree in part, so where their weights add up to less, each has to count for more."""
    strongest: float = 4.0
    calmest: float = -5.0
    """The floor of the sound signals in the score. Ordinary play lies at about -3."""
    smoothing_s: int = 5
    music_smoothing_s: int = 15
    music_share: tuple[float, float] = (0.3, 0.8)
    """Music begins to cancel the sound signals at the first, and cancels them wholly at the second."""
    imagined_ordinary_s: int = 90
    """A short clip may be all highlight, so ordinary seconds are imagined around it."""

    # From their sum to moments.
    prior: float = 0.8
    """Puts the floor at about the best that ordinary play scores, and far over talk, chants and ambience."""
    prior_of_picture_alone: float = -0.6
    """Most football pictures look alike, so by itself a picture must be both telling and rare."""
    threshold_percentile: float = 92
    threshold_range: tuple[float, float] = (0.5, 0.8)
    least_score: float = 0.05
    peaks_apart_s: int = 8
    reaction_s: int = 5
    longest_reaction_s: int = 25
    sure_of_event: float = 0.97

    # Roars, which set an event's instant.
    roars_apart_s: int = 8
    clear_roar: float = 1.5
    """Over the recording's median sound."""
    roar_reach_s: float = 5
    telling_s: float = 8
    """An event is told after it happens, so a break's first words would put one this far before the break."""

    # Rescoring the events that a trained signal proposes.
    adjustment_weight: float = 0.4
    """Kept small, since only the commentary model has been measured on labelled matches."""
    adjustment_range: tuple[float, float] = (-0.5, 2.0)
    adjustment_slack_s: int = 7
    roar_alone: float = 0.75
    """The score from which a roar that no event explains is kept."""
    told_apart_s: float = 900
    """Where the words find sure events more seldom, that bar sinks towards the sum's own threshold."""
    calm_bend: float = 4
    """Where the words propose nothing, their curve is mostly noise, so it gives way to the sound's."""
    same_moment_s: int = 25


@dataclass(frozen=True)
class LookingParameters:
    """For `--look-for`. Set by judgement."""

    said_after_s: float = 3
    ranking_share: float = 0.5
    """How much of a match's lead over even odds hangs on the excitement around it."""
    most_share: float = 0.2
    always_worth_s: float = 90
    """One wish's clips may take that share of a recording, or else this long."""


@dataclass(frozen=True)
class ScoringParameters:
    """Set by judgement: no broadcasts with labelled changes of score and sound were to be had."""

    # Placing a change of score.
    longest_lags: float = 8
    """The bug may take this many times the sport's usual lag to change."""
    hidden_doubt: float = 0.5
    """How much a second is doubted for its distance while the bug is hidden, against one before."""
    words_weight: float = 0.5
    words_range: tuple[float, float] = (-4, 4)
    longest_blind_s: float = 45
    longest_cut_s: float = 15
    """Where the bug was hidden, or the match cut, for longer than these, the event has to be heard."""
    heard: float = 1.5
    heard_across_s: float = 10
    """How far ahead of a second its sound and words are taken from."""
    nearest_peak_s: float = 6
    """What was detected this near gives the time, since the support is flat at its top."""
    longest_review_s: float = 600
    longest_tail_s: float = 25

    # Ranking it.
    size_range: tuple[float, float] = (-2.5, 0.5)
    """From no points to the most that a side can gain at once."""
    common_apart_s: float = 120
    most_for_rarity: float = 2
    taking_the_lead: float = 1.0
    drawing_level: float = 0.6
    close_steps: int = 2
    last_seconds: float = 3.0
    """For a gain in a close game. It grows from nothing over the `closing_share` of the last period."""
    closing_share: float = 0.25
    early_period: float = 0.2
    any_period: float = 0.6
    decided_steps: int = 6
    decided: float = -0.7
    reaction_weight: float = 0.6
    reaction_range: tuple[float, float] = (-0.5, 2.0)

    # What sounded like a goal, and was none.
    build_up_s: float = 20
    replays_s: float = 75
    disallowed_score: float = 0.85
    near_miss_score: float = 0.6


FUSION = FusionParameters()
LOOKING = LookingParameters()
SCORING = ScoringParameters()
