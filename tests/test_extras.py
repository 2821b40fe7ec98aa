"""Each extra must hold all that its commands import."""

import subprocess
import sys
import tomllib
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def requirements(name, extra):
    """The project's own are read from its file, which may be newer than its install."""
    if name != "matchreel":
        return distribution(name).requires or []
    return PROJECT["optional-dependencies"][extra] if extra else PROJECT["dependencies"]


def brought_in(name, extras, found):
    for extra in {"", *extras}:
        if (canonicalize_name(name), extra) not in found:
            found.add((canonicalize_name(name), extra))
            for needed in map(Requirement, requirements(name, extra)):
                if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                    brought_in(needed.name, needed.extras, found)
    return {name for name, _ in found}


def without_extras(extras, script, *arguments):
    """Runs Python as if only these extras were installed."""
    installed = brought_in("matchreel", extras, set())
    assert installed.isdisjoint({"torch", "tensorflow-cpu", "transformers", "scikit-learn", "ctranslate2"})
    absent = [
        module
        for module, owners in packages_distributions().items()
        if installed.isdisjoint(map(canonicalize_name, owners)) and module not in sys.stdlib_module_names
    ]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); {script}"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("extras", "modules"),
    [
        ([], "matchreel_cli.client, matchreel_cli.uploading, matchreel_cli.display, matchreel.options"),
        ([], "matchreel_store.render_requests"),
        (["api"], "matchreel_api.app, matchreel_api.server, matchreel_store.schema"),
    ],
)
def test_light_installs_need_nothing_more(extras, modules):
    outcome = without_extras(extras, f"import {modules}")
    assert outcome.returncode == 0, outcome.stderr
