"""Ways to go from signals to highlights, all built from the same stages."""

from dataclasses import dataclass

from matchreel.sports import SignalName, Sport


@dataclass(frozen=True)
class Recipe:
    detector: str
    """`module:function`, called as function(evidence, sport, models) -> Detection."""
    signals: tuple[SignalName, ...] | None = None
    """None leaves the choice to the sport."""
    descriptions: Sport | None = None
    """What the zero-shot model is asked, in place of the sport's descriptions."""
    block_s: float = 15
    """How much commentary the zero-shot model reads at a time."""
    window_hop_s: int = 5
    """How far the CNNs' 5 s windows slide."""


RECIPES = {"default": Recipe("matchreel.detection.fusion:detect")}
