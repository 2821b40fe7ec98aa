"""Ways to go from signals to highlights, all built from the same stages."""

from dataclasses import dataclass

from matchreel.choices import SignalName
from matchreel.errors import InvalidInput
from matchreel.models.files import Models
from matchreel.sports import Sport

# Speech, Whoop, Singing, Choir, Chant, Whistling, Clapping, Applause, Chatter, Crowd,
# "Air horn, truck horn", Ambulance (siren), Siren, Foghorn, Whistle, Chorus effect
COSTA_CLASSES = [0, 8, 24, 25, 27, 35, 58, 62, 63, 64, 312, 318, 390, 395, 396, 458]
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
    trained_part: str | None = None
    """The part that only the user's own model can supply."""

    def check(self, models: Models) -> None:
        """Refuses a model that does not go with this recipe."""
        name = next(name for name, recipe in RECIPES.items() if recipe == self)
        if self.trained_part and not models.has(self.trained_part):
            raise InvalidInput(
                f"the {name} recipe has no built-in classifier, since that takes whole labelled matches "
                f"with sound. Train one with `matchreel train DATA --recipe {name} --out MODEL`, "
                "and pass --model MODEL"
            )
        meant_for = [name for name, recipe in RECIPES.items() if models.has(recipe.trained_part or "")]
        if meant_for and not self.trained_part:
            raise InvalidInput(
                f"the model {models.label} is for another recipe: pass --recipe {meant_for[0]}"
            )


RECIPES = {
    "default": Recipe("matchreel.detectors.fusion:detect"),
    "costa": Recipe(
        "matchreel.detectors.costa:detect_with_text",
        signals=("yamnet", "zero_shot"),
        descriptions=_COSTA_HYPOTHESES,
        block_s=COSTA_BLOCK_S,
        trained_part="costa.json",
    ),
    "costa-audio": Recipe(
        "matchreel.detectors.costa:detect_from_audio", signals=("yamnet",), trained_part="costa-audio.json"
    ),
    "della-santa": Recipe(
        "matchreel.detectors.della_santa:detect", signals=("audio_cnn", "video_cnn"), window_hop_s=1
    ),
}
