import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from matchreel.errors import InvalidInput
from matchreel.media.remote import RemoteFile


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
        path = Path(path)
        if not path.is_file():
            raise InvalidInput(f"{path} is a folder, not a file" if path.is_dir() else f"no file at {path}")
        return cls(str(path.resolve()), as_text(path.name))

    @property
    def is_remote(self) -> bool:
        return self.location.startswith(("http://", "https://"))

    def read(self, limit: int) -> bytes:
        """The first `limit` bytes."""
        if not self.is_remote:
            with Path(self.location).open("rb") as file:
                return file.read(limit)
        return self.remote_file().read(limit)

    def remote_file(self) -> RemoteFile:
        return RemoteFile(self.renew or (lambda: self.location), self.name)


def as_text(name: str) -> str:
    """A file's name can be any bytes, as one from an old archive is, but JSON and ffmpeg-python need text."""
    return os.fsencode(name).decode(errors="replace")


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
