"""What a recipe changes in the stages. `detectors.deciding` has the detector that goes with each."""

from dataclasses import dataclass
from typing import Literal

from matchreel.choices import RecipeName
from matchreel.sports import Sport

COSTA_BLOCK_S = 25.92

_COSTA_HYPOTHESES = Sport(
    name="costa",
    opening="This commentary from a soccer game describes",
    highlights=(
        "an action-packed or critical event, highlighting a moment that could significantly impact "
        "the match result",
    ),
    ordinary=(
        "the match atmosphere, player substitutions, or comments on strategy without mentioning "
        "any key events",
    ),
)


@dataclass(frozen=True)
class Recipe:
    signals: tuple[str, ...] = ()
    """With none, the sport and the model choose."""
    as_published: bool = True
    """A published method knows no breaks, scoreboard or feed."""
    descriptions: Sport | None = None
    """What the zero-shot model is asked, in place of the sport's descriptions."""
    zero_shot_size: Literal["base", "large"] = "base"
    """The large model finds no more highlights than the base one."""
    block_s: float = 15
    """How much commentary the zero-shot model reads at a time."""
    window_hop_s: int = 5
    """How far the CNNs' 5 s windows slide."""
    trained_part: str | None = None
    """The part that only the user's own model can supply."""


RECIPES: dict[RecipeName, Recipe] = {
    "default": Recipe(as_published=False),
    "costa": Recipe(
        signals=("yamnet", "zero_shot"),
        descriptions=_COSTA_HYPOTHESES,
        zero_shot_size="large",
        block_s=COSTA_BLOCK_S,
        trained_part="costa.json",
    ),
    "costa-audio": Recipe(signals=("yamnet",), trained_part="costa-audio.json"),
    "della-santa": Recipe(signals=("audio_cnn", "video_cnn"), window_hop_s=1),
}
