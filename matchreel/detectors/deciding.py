"""Chooses the signals and the detector that a job's options and model call for."""

from dataclasses import replace
from pkgutil import resolve_name

import numpy as np

from matchreel.core.series import Floats, runs
from matchreel.detectors import learned
from matchreel.detectors.instants import roars_s
from matchreel.detectors.lifts import lifts
from matchreel.detectors.recipes import RECIPES
from matchreel.errors import InvalidInput
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.sports import named_sport

# An event is told after it happens, so a break's first words would put one just before the break.
# There, a moment counts only if its clip holds a roar, which is then its instant.
_TELLING_S = 8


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


def signals_wanted(options: Options, models: Models) -> tuple[str, ...]:
    """Also refuses a model that does not go with the recipe."""
    recipe = RECIPES[options.recipe]
    recipe.check(models)
    if chosen := options.signals or recipe.signals:
        return chosen
    if _is_learned(options, models):
        return learned.wanted_signals(models)
    signals = options.resolved_sport().signals
    # The built-in video model knows only football, but the user's own knows the user's sport.
    if models.own and "video_cnn.safetensors" in models.own.parts and "video_cnn" not in signals:
        signals = (*signals, "video_cnn")
    if options.look_for:
        return (*(signal for signal in signals if signal != "commentary"), "zero_shot")
    return signals


def decide(evidence: Evidence, options: Options, models: Models) -> Detection:
    detector = (
        learned.detect if _is_learned(options, models) else resolve_name(RECIPES[options.recipe].detector)
    )
    detection = detector(evidence, options.resolved_sport().looking_for(options.look_for), models)
    return replace(_in_play(detection, evidence), threshold=options.threshold or detection.threshold)


def _in_play(detection: Detection, evidence: Evidence) -> Detection:
    """No moment lies in a break, or reaches into one."""
    if not evidence.breaks:
        return detection
    in_play, roars = evidence.in_play, roars_s(lifts(evidence), evidence.usual)
    moments = [
        kept
        for from_s, until_s in runs(in_play)
        for moment in detection.moments
        if (kept := _within(moment, from_s, until_s, roars, before_break=until_s < len(in_play)))
    ]
    return replace(detection, score=detection.score * in_play, moments=moments)


def _within(moment: Moment, from_s: int, until_s: int, roars: Floats, *, before_break: bool) -> Moment | None:
    """The moment cut to one stretch of play, if it belongs there."""
    start_s, peak_s, end_s = max(moment.start_s, from_s), moment.peak_s, min(moment.end_s, until_s)
    if before_break and peak_s > until_s - _TELLING_S:
        if not len(heard := roars[(start_s <= roars) & (roars < end_s)]):
            return None
        peak_s = float(heard.max())
    return (
        replace(moment, start_s=start_s, peak_s=peak_s, end_s=end_s) if from_s <= peak_s <= until_s else None
    )


def editor_curve(evidence: Evidence, options: Options, models: Models) -> list[float]:
    """It has the broadcasters' taste, so it stays out of the reels of a model that learnt another."""
    if not evidence.proposals or _is_learned(options, models):
        return []
    return np.where(evidence.in_play, evidence.proposals.editor, 0).tolist()


def _is_learned(options: Options, models: Models) -> bool:
    """A trained model finds what its labels marked, so it cannot look for something else."""
    return options.recipe == "default" and not options.look_for and models.has(learned.PART)
