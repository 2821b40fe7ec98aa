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
    smoothing_s: int = 5
    music_smoothing_s: int = 15
    music_share: tuple[float, float] = (0.3, 0.8)
    """Music begins to cancel the sound signals at the first, and cancels them wholly at the second."""
    imagined_ordinary_s: int = 90
    """A short clip may be all highlight, so ordinary seconds are imagined around it."""
    same_reading: float = 0.2
    just_before_s: tuple[int, int] = (-40, -10)
    carry_over: float = 0.3
    """How much of what was high just before is taken off, as a chant or a recap goes on from before."""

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
    sure_of_wish: float = 0.5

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
    same_moment_s: float = 25


FUSION = FusionParameters()
