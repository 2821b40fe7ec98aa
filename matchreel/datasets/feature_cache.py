"""Decoded clips and their features, kept beside the stages' outputs and dropped by the same rule."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np

from matchreel.core.series import Series
from matchreel.pipeline.packing import pack, unpack
from matchreel.pipeline.store import FolderStore
from matchreel.settings import get_settings

# Raise it when decoding, augmentation or a feature changes.
_VERSION = 3


def digest_of(*inputs: Any) -> str:
    digest = hashlib.sha256(str(_VERSION).encode())
    for one in inputs:
        digest.update(one.tobytes() if isinstance(one, np.ndarray) else repr(one).encode())
    return digest.hexdigest()


def cached(name: str, digest: str, compute: Callable[[], Series]) -> Series:
    store = FolderStore(get_settings().cache_dir / digest)
    with suppress(FileNotFoundError, BadZipFile, EOFError, ValueError):  # A damaged entry is made again.
        return unpack(store.get(name), dict)
    arrays = compute()
    store.put(name, pack(arrays))
    return arrays
