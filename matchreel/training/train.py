"""Fits a model to labelled data, in any of its layouts, or to a commentary script."""

import re
import zipfile
from pathlib import Path

from matchreel.core.files import require_replaceable, require_writable
from matchreel.core.progress import OnTask, ignore_progress
from matchreel.datasets.labelled import Dataset
from matchreel.datasets.layouts import load_dataset
from matchreel.errors import InvalidInput, explaining_files
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.training.from_clips import fit_to_clips
from matchreel.training.from_recordings import TRAINERS, fit_to_recordings
from matchreel.training.from_script import fit_to_script
from matchreel.training.fusion import signal_parts
from matchreel.training.open.script import SCENES_FILE, Script
from matchreel.training.plan import Plan


@explaining_files()
def train(
    data: str | Path | Dataset | Script,
    out: str | Path,
    options: Options | None = None,
    plan: Plan | None = None,
    on_task: OnTask = ignore_progress,
) -> Bundle:
    """Writes the model to `out` and returns it. Its card has the held-out figures."""
    options, plan, out = options or Options(), plan or Plan(), Path(out)
    _check_out(out, plan)
    _check_settings(options, plan)
    base = Models(plan.model)
    dataset = data if isinstance(data, Dataset | Script) else read_data(Path(data), plan)
    if isinstance(dataset, Script):
        fitted = fit_to_script(dataset, options, plan, on_task)
    else:
        if dataset.sport and "sport" not in options.model_fields_set:
            options = options.model_copy(update={"sport": dataset.sport})
        fitted = (fit_to_clips if dataset.clips else fit_to_recordings)(dataset, options, plan, on_task)
    built_on = f"Built on {base.label}." if base.own else ""
    bundle = Bundle.of(
        signal_parts(base) | fitted.parts,
        name=re.sub(r"[^\w .-]", "_", out.stem)[:100],
        data=" ".join(filter(None, [f"{dataset.path.resolve().name}:", fitted.data, built_on, plan.credit])),
        terms=plan.terms,
        settings={
            "recipe": options.recipe,
            "sport": options.resolved_sport().name,
            "seed": plan.seed,
            **options.model_dump(mode="json", exclude_defaults=True, exclude={"sport"}),
            **plan.model_dump(
                mode="json", exclude_defaults=True, exclude={"model", "background", "credit", "terms"}
            ),
        },
        figures=fitted.figures,
        matches=sorted({*fitted.matches, *(base.own.card.matches if base.own else [])}),
    )
    bundle.save(out)
    return bundle


def read_data(path: Path, plan: Plan) -> Dataset | Script:
    return Script.read(path) if (path / SCENES_FILE).is_file() else load_dataset(path, plan.highlights)


def _check_out(out: Path, plan: Plan) -> None:
    """Before the work, which can take hours."""
    if out.is_dir():
        raise InvalidInput(f"{out} is a folder: a model is one file, such as {out / 'model.zip'}")
    if out.exists() and not (zipfile.is_zipfile(out) and zipfile.Path(out, "card.json").exists()):
        raise InvalidInput(f"{out} exists and is not a model, so it was left as it is")
    require_replaceable(out, [plan.model] if plan.model else [])
    require_writable(out.parent)


def _check_settings(options: Options, plan: Plan) -> None:
    if options.look_for or options.threshold:
        raise InvalidInput("--look-for and --threshold are for detection: in training the labels decide")
    for name in plan.model_dump(exclude_defaults=True):
        recipes = [recipe for recipe, trainer in TRAINERS.items() if name in trainer.plan_fields]
        if recipes and options.recipe not in recipes:
            raise InvalidInput(f"--{name} goes with --recipe {' or '.join(recipes)}")
