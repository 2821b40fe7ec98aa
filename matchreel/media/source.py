import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.media.remote import RemoteFile

MAX_FILES = 100
"""Of one match."""


@dataclass(frozen=True)
class Source:
    """An input file, wherever it lies."""

    location: str
    """An absolute path, or a presigned URL that the service made. Never a URL that a user gave."""
    name: str
    """The file's name as its owner knows it. Its ending tells a transcript from media."""
    renew: Callable[[], str] | None = field(default=None, compare=False, repr=False)
    """Signs the URL afresh. It is called, from any thread, for each request, so work can outlast a URL."""

    @classmethod
    def from_path(cls, path: str | Path) -> Self:
        if re.match(r"https?:/", str(path), re.IGNORECASE) and not Path(path).exists():
            raise InvalidInput("this takes a file, not an address: `matchreel.download` makes one of it")
        path = Path(path)
        if not path.is_file():
            raise InvalidInput(f"{path} is a folder, not a file" if path.is_dir() else f"no file at {path}")
        return cls(str(path.resolve()), as_text(path.name))

    @property
    def is_remote(self) -> bool:
        return self.location.startswith(("http://", "https://"))

    @property
    def unsigned_location(self) -> str:
        """The same however often a URL is signed."""
        return self.location.partition("?")[0] if self.is_remote else self.location

    def read(self, limit: int) -> bytes:
        """The first `limit` bytes."""
        if not self.is_remote:
            with Path(self.location).open("rb") as file:
                return file.read(limit)
        return self.remote_file().read(limit)

    def remote_file(self) -> RemoteFile:
        return RemoteFile(self.renew or (lambda: self.location), self.name)


Sources = Source | str | Path | Sequence[Source | str | Path]
"""A match's file, or its files in order."""


def as_sources(given: Sources) -> tuple[Source, ...]:
    files = [given] if isinstance(given, Source | str | os.PathLike) else list(given)
    check_file_count(len(files))
    return tuple(it if isinstance(it, Source) else Source.from_path(it) for it in files)


def check_file_count(count: int) -> None:
    if not count:
        raise InvalidInput("the list of the match's files is empty")
    if count > MAX_FILES:
        raise LimitExceeded(f"a match has {MAX_FILES} files at most, and this one has {count:,}")


def as_text(name: str) -> str:
    """A file's name can be any bytes, as one from an old archive is, but JSON and ffmpeg-python need text."""
    return os.fsencode(name).decode(errors="replace")


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
