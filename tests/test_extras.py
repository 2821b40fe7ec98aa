"""Each extra must hold all that its commands import."""

import subprocess
import sys
from importlib.metadata import distribution, packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def brought_in(name, extras, found):
    for extra in {"", *extras}:
        if (canonicalize_name(name), extra) not in found:
            found.add((canonicalize_name(name), extra))
            for needed in map(Requirement, distribution(name).requires or []):
                if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                    brought_in(needed.name, needed.extras, found)
    return {name for name, _ in found}


@pytest.mark.parametrize(
    ("extras", "modules"),
    [
        ([], "matchreel_cli.client, matchreel_cli.uploading, matchreel_cli.display, matchreel.options"),
        (["api"], "matchreel_api.app, matchreel_api.server, matchreel_store.schema"),
    ],
)
def test_light_installs_need_nothing_more(extras, modules):
    installed = brought_in("matchreel", extras, set())
    assert installed.isdisjoint({"torch", "tensorflow-cpu", "transformers", "scikit-learn", "ctranslate2"})
    absent = [
        module
        for module, owners in packages_distributions().items()
        if installed.isdisjoint(map(canonicalize_name, owners)) and module not in sys.stdlib_module_names
    ]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); import {modules}"
    outcome = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert outcome.returncode == 0, outcome.stderr
