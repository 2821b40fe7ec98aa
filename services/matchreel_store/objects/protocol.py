from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from matchreel.pipeline.store import Store

LINK_LIFE_S = 3600


@dataclass(frozen=True)
class PartSlot:
    """Where one part of a file goes."""

    number: int
    offset: int
    size: int | None


@dataclass(frozen=True)
class ReceivedPart:
    number: int
    size: int
    etag: str


class Objects(Store, Protocol):
    """Operations raise StorageUnavailable in an outage, and StorageFull.

    A folder's links are relative to the API. S3's end early with the credentials that signed them.
    """

    def prepare(self) -> None:
        """Makes the bucket or folder, if there is none."""

    def check(self) -> None: ...

    def size(self, key: str) -> int | None:
        """None if there is no such object."""

    def sizes_under(self, prefix: str) -> Iterator[tuple[str, int]]:
        """Each object's key after `prefix`, which ends in a slash, and its size."""

    def put_file(self, key: str, path: Path) -> None: ...

    def delete(self, key: str) -> None:
        """No error if there is no such object."""

    def delete_under(self, prefix: str) -> None:
        """`prefix` ends in a slash. Unfinished uploads under it go too."""

    def location(self, key: str) -> str:
        """A path or URL from which a worker's ffmpeg can read ranges."""

    def download_url(self, key: str, filename: str, life_s: int = LINK_LIFE_S) -> str:
        """An expiring link that needs no key. The file name's ending sets the content type."""

    def start_multipart(self, key: str) -> str: ...

    def part_url(self, key: str, multipart_id: str, slot: PartSlot) -> str: ...

    def received_parts(self, key: str, multipart_id: str) -> list[ReceivedPart]: ...

    def join_parts(self, key: str, multipart_id: str, parts: list[ReceivedPart]) -> None:
        """Makes the object, and ends every part URL's power to change it."""
