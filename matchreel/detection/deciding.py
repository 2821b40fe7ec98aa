"""Chooses the signals and the detector that a job's options and model call for."""

from dataclasses import replace
from pkgutil import resolve_name

from matchreel.bundles import Models
from matchreel.detection.evidence import Detection, Evidence
from matchreel.options import Options
from matchreel.recipes import RECIPES


def signals_wanted(options: Options, models: Models) -> tuple[str, ...]:
    if chosen := options.signals or RECIPES[options.recipe].signals:
        return chosen
    signals = options.resolved_sport().signals
    if options.look_for:
        return (*(signal for signal in signals if signal != "commentary"), "zero_shot")
    return signals


def decide(evidence: Evidence, options: Options, models: Models) -> Detection:
    detector = resolve_name(RECIPES[options.recipe].detector)
    detection = detector(evidence, options.resolved_sport().looking_for(options.look_for), models)
    return replace(detection, threshold=options.threshold or detection.threshold)
