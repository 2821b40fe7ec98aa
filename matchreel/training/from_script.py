"""Training from a commentary script: the open commentary model."""

from functools import partial

from matchreel.core.progress import OnProgress, OnTask
from matchreel.errors import InvalidInput
from matchreel.options import Options
from matchreel.pipeline.processes import child_process
from matchreel.training.open.matches import STYLES
from matchreel.training.open.script import Script
from matchreel.training.plan import Fitted, Plan


def fit_to_script(script: Script, options: Options, plan: Plan, on_task: OnTask) -> Fitted:
    """It has no figures: those of made-up matches would say nothing of real ones."""
    if options.recipe != "default" or plan.highlights or plan.hold_out or plan.background:
        raise InvalidInput(
            "--recipe, --highlight, --hold-out and --background are for labelled data, not for a script"
        )
    report = partial(on_task, "Fitting the open commentary model")
    parts = child_process("gpu").call(partial(_fit_in_child, script, plan.seed), report)
    languages = ", ".join(sorted({voice.language for voice in script.voices}))
    hours, sports = len(STYLES) * script.size.hours, ", ".join(script.worths)
    return Fitted(parts, f"{hours:g} hours of synthetic commentary ({languages}) on {sports}.")


def _fit_in_child(script: Script, seed: int, on_progress: OnProgress) -> dict[str, bytes]:
    from matchreel.training.open.fitting import fit_open

    return fit_open(script, seed, on_progress)
