"""Stage outputs on this machine: a folder for each input's content, the least recently used dropped."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from matchreel.media.source import content_digest
from matchreel.pipeline.store import FolderStore
from matchreel.settings import get_settings

_DIGEST = "[0-9a-f]" * 64
_LONGEST_RUN_S = 2 * 24 * 3600
_TRIM_EVERY_S = 60


@contextmanager
def cached_run(path: Path) -> Iterator[tuple[FolderStore, str]]:
    """The store for a file, and the id of a run that keeps it from being dropped."""
    settings, run_id = get_settings(), uuid.uuid4().hex
    folder = settings.cache_dir / content_digest(path)
    (folder / "runs" / run_id).mkdir(parents=True)
    folder.touch()
    try:
        _trim(settings.cache_dir, settings.cache_limit_gb * 1e9)
        yield FolderStore(folder), run_id
    finally:
        shutil.rmtree(folder / "runs" / run_id, ignore_errors=True)


def _trim(cache_dir: Path, limit_bytes: float) -> None:
    # Sizing the cache reads all of it, which would dwarf the work on a folder of transcripts.
    stamp = cache_dir / "trimmed"
    if stamp.exists() and time.time() - stamp.stat().st_mtime < _TRIM_EVERY_S:
        return
    stamp.touch()
    total = 0
    with suppress(FileNotFoundError):  # Another run is changing the cache; a later one will trim it.
        for folder in sorted(cache_dir.glob(_DIGEST), key=lambda folder: -folder.stat().st_mtime):
            total += sum(file.stat().st_size for file in folder.rglob("*"))
            in_use = any(time.time() - run.stat().st_mtime < _LONGEST_RUN_S for run in folder.glob("runs/*"))
            if total > limit_bytes and not in_use:
                # Renamed first, so that no reader finds a stage's output without its blocks.
                shutil.rmtree(folder.rename(folder.with_suffix(f".{uuid.uuid4().hex}")))
