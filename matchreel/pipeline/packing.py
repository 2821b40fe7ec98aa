"""The form in which a stage's output is stored."""

import io
import zlib
from typing import Any, cast

import numpy as np
from pydantic import TypeAdapter

_CHECKSUM_BYTES = 4


def pack(output: Any) -> bytes:
    """A dict is a Series of arrays. All else is JSON."""
    if not isinstance(output, dict):
        return TypeAdapter(type(output)).dump_json(output)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **output)
    return buffer.getvalue()


def unpack[T](content: bytes, kind: type[T]) -> T:
    if kind is not dict:
        return TypeAdapter(kind).validate_json(content)
    with np.load(io.BytesIO(content)) as arrays:
        return cast(T, dict(arrays))


def with_checksum(content: bytes) -> bytes:
    return content + _checksum(content)


def checked(stored: bytes) -> bytes | None:
    """What `with_checksum` was given, or None if it has been damaged since."""
    content = stored[:-_CHECKSUM_BYTES]
    return content if stored[-_CHECKSUM_BYTES:] == _checksum(content) else None


def _checksum(content: bytes) -> bytes:
    # It does not start from 0, or a file of zeros could pass.
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES)
