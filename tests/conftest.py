import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from matchreel.settings import get_settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

if "PYTEST_XDIST_WORKER" in os.environ:
    # Two processes that each take every core slow each other many times over.
    for name in ("MATCHREEL_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _test_settings(tmp_path_factory):
    """Stage outputs start empty; downloaded weights are kept between runs."""
    os.environ["MATCHREEL_CACHE_DIR"] = str(tmp_path_factory.mktemp("stages"))
    yamnet, model_dir = SHARED / "models" / "yamnet.tflite", get_settings().model_dir
    if yamnet.exists() and not (model_dir / yamnet.name).exists():
        model_dir.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(yamnet, model_dir / yamnet.name)


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which lies outside the repository."""
    if not SHARED.exists():
        pytest.skip("the real data in ../shared is absent")
    return SHARED / "data"


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The project's own synthetic match, with its captions beside it."""
    from matchreel.sample import make_sample

    path = tmp_path_factory.mktemp("sample") / "sample.mp4"
    make_sample(path)
    return path


def pytest_sessionfinish(session):
    """CI installs all that the tests need, so a skip there hides a fault."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and os.environ.get("CI"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
