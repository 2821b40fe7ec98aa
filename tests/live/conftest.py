import os
import subprocess

import pytest

from tests.live.staging import staged_match


@pytest.fixture(scope="session")
def match(tmp_path_factory):
    """A finished file of 36 s, with a roar at 20 s."""
    path = tmp_path_factory.mktemp("live") / "match.mp4"
    subprocess.run([*staged_match(36, [20]), path], check=True)
    os.utime(path, (0, 0))  # A file that was written just now is watched, in case it grows.
    return path
