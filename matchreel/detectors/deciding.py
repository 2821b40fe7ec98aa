"""Chooses the detector that a job's options and model call for, and takes its moments to clips."""

from dataclasses import replace
from typing import Protocol

from matchreel.detectors import learned
from matchreel.detectors.clips import cut_to_play, outside_breaks
from matchreel.detectors.costa import Costa
from matchreel.detectors.della_santa import DellaSanta
from matchreel.detectors.feed import apply_feed
from matchreel.detectors.fusion import WeightedSum
from matchreel.detectors.joins import clips_by_file, past_joins
from matchreel.detectors.look_for import LookFor
from matchreel.detectors.rescoring import Rescoring
from matchreel.detectors.scoring_events import apply_scoreboard
from matchreel.errors import InvalidInput
from matchreel.evidence import Detection, Evidence, Moment, Proposals
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.recipes import RECIPES
from matchreel.signals.chat import CHAT
from matchreel.signals.registry import SIGNALS, check_signals
from matchreel.signals.text.keywords import KEYWORDS
from matchreel.signals.text.zero_shot import ZERO_SHOT
from matchreel.sports import named_sport


class Detector(Protocol):
    @property
    def signals(self) -> tuple[str, ...]:
        """Those that it asks for. It may be given fewer."""

    @property
    def takes_scoreboard(self) -> bool:
        """Whether a change of score is among the things that it looks for."""

    def detect(self, evidence: Evidence) -> Detection: ...


def choose_detector(options: Options, models: Models) -> Detector:
    if options.recipe == "della-santa":
        return DellaSanta()
    if options.recipe != "default":
        return Costa(options.recipe, models)
    sport = options.resolved_sport()
    # The built-in video model knows only football, but the user's own knows the user's sport.
    has_own_video = models.own and "video_cnn.safetensors" in models.own.parts
    signals = (*sport.signals, "video_cnn") if has_own_video else sport.signals
    signals = (*signals, CHAT.name)  # It runs only where a chat is given.
    if options.look_for:
        # What is trained finds what its labels marked, so it cannot look for something else.
        untrained = (name for name in signals if SIGNALS[name].output is not Proposals)
        wanted = (*untrained, KEYWORDS.name, ZERO_SHOT.name)
        return LookFor(wanted, sport, options.look_for, options.threshold)
    default = Rescoring(WeightedSum(signals, sport))
    return learned.Learned(models, default) if models.has(learned.PART) else default


def signals_wanted(options: Options, models: Models) -> tuple[str, ...]:
    check_signals(options)
    return tuple(dict.fromkeys(options.signals or choose_detector(options, models).signals))


def check_model(options: Options, models: Models) -> None:
    """Refuses a model that does not go with the recipe."""
    needed = options.method.trained_part
    if needed and not models.has(needed):
        raise InvalidInput(
            f"the {options.recipe} recipe has no built-in classifier, since that takes whole labelled "
            f"matches with sound. Train one with `matchreel train DATA --recipe {options.recipe} "
            "--out MODEL`, and pass --model MODEL"
        )
    meant_for = [name for name, recipe in RECIPES.items() if models.has(recipe.trained_part or "")]
    if meant_for and not needed:
        raise InvalidInput(f"the model {models.label} is for another recipe: pass --recipe {meant_for[0]}")


def with_models_sport(options: Options, models: Models) -> Options:
    """A model learnt from one sport's signals, so that sport is the default beside it."""
    name = models.own.card.settings.get("sport") if models.own else None
    if "sport" in options.model_fields_set or not isinstance(name, str):
        return options
    try:
        return options.model_copy(update={"sport": named_sport(name)})
    except InvalidInput as error:
        raise InvalidInput(
            f"the model {models.label} is for the sport {name!r}: give that sport's file with --sport"
        ) from error


def decide(evidence: Evidence, options: Options, models: Models) -> Detection:
    """The detector's moments, and then the facts, which outrank them."""
    check_model(options, models)
    detector, sport = choose_detector(options, models), options.resolved_sport()
    detection = outside_breaks(detector.detect(evidence), evidence)
    if detector.takes_scoreboard:
        detection = apply_scoreboard(detection, evidence, sport)
    detection = past_joins(detection, evidence)
    if not (options.look_for or options.method.as_published):
        detection = apply_feed(detection, evidence, sport)
    elif evidence.feed:
        unused = "The feed was not used: neither a search nor a published method takes one."
        detection = replace(detection, warnings=(*detection.warnings, unused))
    moments = cut_to_play(detection.moments, evidence)
    return replace(detection, moments=moments, threshold=options.threshold or detection.threshold)


def find_clips(evidence: Evidence, options: Options, models: Models) -> tuple[Detection, list[Moment]]:
    detection = decide(evidence, options, models)
    return detection, clips_by_file(detection.moments, evidence, detection.threshold)
