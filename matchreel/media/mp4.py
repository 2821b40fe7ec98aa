"""An MP4 or MOV file's index, read without ffmpeg, which the API and the light install lack."""

import struct
from collections.abc import Iterator


def indexed_length_s(content: bytes) -> float | None:
    """Of its picture: None if it has none. ValueError if it is no such file, or is cut short.

    A fragmented file's index does not tell, and gives 0.
    """
    try:
        (index,) = _boxes(memoryview(content), b"moov")
        for media in (it for track in _boxes(index, b"trak") for it in _boxes(track, b"mdia")):
            (handler,), (header,) = _boxes(media, b"hdlr"), _boxes(media, b"mdhd")
            if handler[8:12] == b"vide":
                ticks_per_s, ticks = struct.unpack_from(">20xIQ" if header[0] else ">12xII", header)
                return ticks / ticks_per_s
    except (struct.error, IndexError, ZeroDivisionError) as error:
        raise ValueError("its index is damaged") from error
    return None


def _boxes(parent: memoryview, wanted: bytes) -> Iterator[memoryview]:
    """The content of each of that kind."""
    start = 0
    while start + 8 <= len(parent):
        size, kind = struct.unpack_from(">I4s", parent, start)
        header = 16 if size == 1 else 8
        size = struct.unpack_from(">Q", parent, start + 8)[0] if size == 1 else size or len(parent) - start
        if not header <= size <= len(parent) - start:
            raise ValueError("it is cut short")
        if kind == wanted:
            yield parent[start + header : start + size]
        start += size
