import numpy as np

from matchreel.datasets.feature_cache import cached, digest_of
from matchreel.settings import get_settings


def test_an_entry_is_made_once_and_again_when_damaged():
    digest = digest_of("to be damaged")

    def rows(value):
        return cached("rows", digest, lambda: {"rows": np.array([value])})["rows"].item()

    assert (rows(1), rows(2)) == (1, 1)
    entry = get_settings().cache_dir / digest / "rows"
    entry.write_bytes(entry.read_bytes()[:-40])
    assert rows(3) == 3
