"""Keeps what is costly to make from a recording, so that a reel is built again from what did not change."""

import hashlib
import os
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from matchreel.media.ffmpeg import ffmpeg_version
from matchreel.media.source import Source
from matchreel.settings import get_settings

_VERSION = 1
"""Raise it when the same request would give other frames."""


class CutStore(Protocol):
    """It holds no more than its limit, and may drop or refuse anything."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, entries: Mapping[str, bytes]) -> None: ...


@dataclass(frozen=True)
class CutFolder:
    """Drops what was least recently used. A fault of its disk only costs time."""

    folder: Path
    limit_bytes: float

    def get(self, key: str) -> bytes | None:
        try:
            os.utime(self.folder / key)
            return (self.folder / key).read_bytes()
        except OSError:
            return None

    def put(self, entries: Mapping[str, bytes]) -> None:
        draft = self.folder / uuid.uuid4().hex
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                for key, content in entries.items():
                    draft.write_bytes(content)
                    draft.replace(self.folder / key)
            finally:
                draft.unlink(missing_ok=True)
                self._trim()

    def _trim(self) -> None:
        files, total = [], 0
        for entry in os.scandir(self.folder):
            with suppress(FileNotFoundError):  # Another thread or run is at work here too.
                files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.name))
        for _, size, name in sorted(files, reverse=True):
            if (total := total + size) > self.limit_bytes:
                (self.folder / name).unlink(missing_ok=True)


@dataclass(frozen=True)
class Cache:
    """One file's entries. Each is named by plain values that say all that went into it."""

    store: CutStore | None = None
    identity: object = None

    @classmethod
    def of(cls, source: Source, store: CutStore | None = None) -> Self:
        """By default, in this machine's folder."""
        settings = get_settings()
        if not settings.cut_cache_gb:
            return cls()
        store = store or CutFolder(settings.cache_dir / "cuts", settings.cut_cache_gb * 1e9)
        if source.is_remote:  # The service's objects never change.
            return cls(store, source.unsigned_location)
        status = Path(source.location).stat()
        return cls(store, (source.location, status.st_size, status.st_mtime_ns, status.st_ctime_ns))

    def get(self, name: object) -> bytes | None:
        stored = self.store.get(self._key(name)) if self.store else None
        return stored[4:] if stored and stored[:4] == _checksum(stored[4:]) else None

    def put(self, *entries: tuple[object, bytes]) -> None:
        if self.store:
            self.store.put({self._key(name): _checksum(content) + content for name, content in entries})

    def _key(self, name: object) -> str:
        return hashlib.sha256(ascii((_VERSION, ffmpeg_version(), self.identity, name)).encode()).hexdigest()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, 1).to_bytes(4)
