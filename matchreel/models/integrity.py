"""Finds damage in a folder of pretrained weights, before a framework crashes on it or answers wrongly."""

import json
import os
import re
import struct
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from safetensors import SafetensorError, safe_open

from matchreel.media.source import content_digest

_CHECKSUMS = "SHA256SUMS"


def write_checksums(folder: Path) -> None:
    """In the format of `sha256sum`."""
    files = sorted(path for path in folder.iterdir() if path.is_file() and path.name != _CHECKSUMS)
    (folder / _CHECKSUMS).write_text("".join(f"{content_digest(path)}  {path.name}\n" for path in files))


def broken_file(folder: Path) -> str | None:
    """Says which file is absent or cut short, if any is. It reads no weights, and so is quick."""
    needed = ["config.json", "model.safetensors"]
    if folder.name.startswith("whisper-"):
        needed = ["config.json", "model.bin", "tokenizer.json", "vocabulary.*"]
    for pattern in (*needed, *_checksums(folder)):
        if not any(path.is_file() for path in folder.glob(pattern)):
            return f"{pattern} is missing"
    for path in filter(Path.is_file, folder.iterdir()):
        if not _is_whole(path, path.stat().st_size, path.stat().st_mtime_ns):
            return f"{path.name} is cut short or garbled"
    return None


def changed_file(folder: Path, published: Mapping[str, str]) -> str | None:
    """Says which file differs from its SHA-256: the one taken when it was fetched, or the published one."""
    for name, sha256 in (_checksums(folder) or published).items():
        if content_digest(folder / name) != sha256:
            return f"{name} does not have the expected SHA-256"
    return None


def _checksums(folder: Path) -> dict[str, str]:
    listing = folder / _CHECKSUMS
    text = listing.read_text(errors="replace") if listing.is_file() else ""
    return {name: sha256 for sha256, name in re.findall(r"^(\w{64})  ([\w.-]+)$", text, re.MULTILINE)}


@lru_cache(maxsize=256)
def _is_whole(path: Path, size: int, _modified_ns: int) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safe_open(path, "numpy")
        elif path.name == "model.bin":
            with path.open("rb") as file:
                return _ctranslate2_size(file) == size
    except ValueError, SafetensorError, struct.error:
        return False
    return True


def _ctranslate2_size(file: BinaryIO) -> int:
    """The size that the file's own headers give it, as `ModelSpec._serialize` writes them."""

    def number(kind: str = "I") -> int:
        return struct.unpack(kind, file.read(struct.calcsize(kind)))[0]

    def skip(count: int) -> None:
        file.seek(count, os.SEEK_CUR)

    skip(4)  # The format's version.
    skip(number("H") + 4)  # The model's name and revision.
    for _ in range(number()):
        skip(number("H"))  # A variable's name,
        skip(number("B") * 4 + 1)  # its shape and type,
        skip(number())  # and its values.
    for _ in range(2 * number()):
        skip(number("H"))  # An alias, and what it stands for.
    return file.tell()
