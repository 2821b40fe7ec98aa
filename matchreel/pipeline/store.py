"""Where stage outputs are kept. One store holds the outputs for one input's content."""

import hashlib
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from matchreel.core.files import write_file
from matchreel.media.source import content_digest
from matchreel.settings import get_settings

_DIGEST = "[0-9a-f]" * 64
_LONGEST_RUN_S = 2 * 24 * 3600
_TRIM_EVERY_S = 60


class Store(Protocol):
    def has(self, key: str) -> bool: ...

    def get(self, key: str) -> bytes: ...

    def put(self, key: str, content: bytes) -> None:
        """All or nothing: a reader never sees half of it."""

    def delete(self, key: str) -> None:
        """Does nothing if there is no such key."""


class FolderStore:
    def __init__(self, folder: Path, *, durable: bool = True) -> None:
        self.folder, self._durable = folder, durable

    def has(self, key: str) -> bool:
        return (self.folder / key).is_file()

    def get(self, key: str) -> bytes:
        return (self.folder / key).read_bytes()

    def put(self, key: str, content: bytes) -> None:
        write_file(self.folder / key, content, durable=self._durable)

    def delete(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)


@contextmanager
def cached_run(paths: Sequence[Path]) -> Iterator[tuple[FolderStore, str]]:
    """This machine's store for a match's files, and the id of a run that keeps it from being dropped."""
    settings, run_id = get_settings(), uuid.uuid4().hex
    digests = "".join(map(content_digest, paths))
    folder = settings.cache_dir / (hashlib.sha256(digests.encode()).hexdigest() if paths[1:] else digests)
    (folder / "runs" / run_id).mkdir(parents=True)
    folder.touch()
    try:
        _trim(settings.cache_dir, settings.cache_limit_gb * 1e9)
        # An output that a power cut damages fails its checksum, so none need wait for the disk.
        yield FolderStore(folder, durable=False), run_id
    finally:
        shutil.rmtree(folder / "runs" / run_id, ignore_errors=True)


def _trim(cache_dir: Path, limit_bytes: float) -> None:
    """Drops the inputs that were least recently used."""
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
