"""Decoded clips and their features, kept beside the stages' outputs and dropped by the same rule."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from matchreel.core.series import Series
from matchreel.pipeline.packing import checked, pack, unpack, with_checksum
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
    """A damaged entry is made again."""
    store = FolderStore(get_settings().cache_dir / digest, durable=False)
    with suppress(FileNotFoundError):
        if content := checked(store.get(name)):
            return unpack(content, dict)
    arrays = compute()
    store.put(name, with_checksum(pack(arrays)))
    return arrays
