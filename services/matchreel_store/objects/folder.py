"""A folder in place of S3, for one machine. The API serves its signed links."""

import fcntl
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from itsdangerous import BadSignature, URLSafeSerializer

from matchreel.core.files import scratch_in
from matchreel.errors import NO_ROOM, DiskFull, InvalidInput, LimitExceeded, StageFailed
from matchreel_store.errors import NotFound, NotGranted, StorageFull, StorageUnavailable, UploadIncomplete
from matchreel_store.objects.protocol import LINK_LIFE_S, PartSlot, ReceivedPart
from matchreel_store.settings import service_settings

LINK_PATH = "/v1/files/"
_PART_LINK_LIFE_S = 24 * 3600
_BLOCK_BYTES = 1 << 20
_SECRET = "link-secret"


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except (DiskFull, OSError) as error:
        if isinstance(error, OSError) and error.errno not in NO_ROOM:
            raise
        raise StorageFull("the disk that holds the service's files is full") from error


class FolderObjects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def prepare(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.has(_SECRET):
            self.put(_SECRET, secrets.token_bytes(32))
        for draft in self.folder.glob("tenants/**/*.draft"):  # Killed workers of 0.2.0 left these.
            draft.unlink(missing_ok=True)

    def check(self) -> None:
        if not self.has(_SECRET):
            raise StorageUnavailable("the objects folder is not set up: run `matchreel migrate`")

    def has(self, key: str) -> bool:
        return (self.folder / key).is_file()

    def size(self, key: str) -> int | None:
        return (self.folder / key).stat().st_size if self.has(key) else None

    def sizes_under(self, prefix: str) -> Iterator[tuple[str, int]]:
        for path in filter(Path.is_file, (self.folder / prefix).rglob("*")):
            with suppress(FileNotFoundError):
                yield path.relative_to(self.folder / prefix).as_posix(), path.stat().st_size

    def get(self, key: str) -> bytes:
        try:
            return (self.folder / key).read_bytes()
        except FileNotFoundError as error:
            raise NotFound(f"no object {key}") from error

    def put(self, key: str, content: bytes) -> None:
        with self._writing(key) as file:
            file.write(content)

    def put_file(self, key: str, path: Path) -> None:
        with path.open("rb") as original, self._writing(key) as file:
            shutil.copyfileobj(original, file, _BLOCK_BYTES)

    def delete(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    def delete_under(self, prefix: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder / prefix)

    def location(self, key: str) -> str:
        if not os.access(self.folder / key, os.R_OK):  # ffmpeg would blame the recording.
            raise StageFailed(
                "the service cannot read its own copy of the file: its operator must restore it"
            )
        return str((self.folder / key).resolve())

    def download_url(self, key: str, filename: str, life_s: int = LINK_LIFE_S) -> str:
        return self._link("GET", life_s, key=key, filename=filename)

    @_naming_a_full_disk()
    def start_multipart(self, key: str) -> str:
        self._parts(key).mkdir(parents=True)
        (self._parts(key) / "content").touch()
        return "folder"

    def part_url(self, key: str, multipart_id: str, slot: PartSlot) -> str:
        return self._link("PUT", _PART_LINK_LIFE_S, key=key, slot=[slot.number, slot.offset, slot.size])

    def received_parts(self, key: str, multipart_id: str) -> list[ReceivedPart]:
        receipts = (receipt.name.split(".") for receipt in self._parts(key).glob("*.received"))
        parts = (ReceivedPart(int(number), int(size), "") for number, size, _ in receipts)
        return sorted(parts, key=lambda part: part.number)

    @_naming_a_full_disk()
    def join_parts(self, key: str, multipart_id: str, parts: list[ReceivedPart]) -> None:
        # Parts are written in place, so that joining tens of gigabytes is a rename.
        with self._open_upload(key) as content:
            if self.received_parts(key, multipart_id) != parts:
                raise UploadIncomplete("a part changed while the upload was completed: try again")
            content.truncate(sum(part.size for part in parts))
            os.fsync(content.fileno())
            Path(content.name).replace(self.folder / key)
            shutil.rmtree(self._parts(key))

    @_naming_a_full_disk()
    def receive_part(self, key: str, slot: PartSlot, body: IO[bytes]) -> None:
        limit = slot.size or service_settings().max_upload_bytes
        # Refused whole, since a part that filled the disk would go on holding it.
        if (slot.size or 0) > shutil.disk_usage(self.folder).free:
            raise DiskFull.at(self.folder)
        with self._open_upload(key):
            self._drop_receipt(key, slot)
        size = 0
        while block := body.read(_BLOCK_BYTES):
            if size + len(block) > limit:
                raise LimitExceeded(f"the body is over {limit:,} bytes")
            # Locked block by block, so that a stalled sender neither blocks the join nor writes after it.
            with self._open_upload(key) as content:
                content.seek(slot.offset + size)
                size += content.write(block)
        if slot.size not in (None, size):
            raise InvalidInput(f"part {slot.number} must have {slot.size:,} bytes, not {size:,}")
        with self._open_upload(key):
            self._drop_receipt(key, slot)
            (self._parts(key) / f"{slot.number}.{size}.received").touch()

    def read_link(self, token: str, method: str) -> dict[str, Any]:
        try:
            link = self._signer.loads(token, salt=method)
        except BadSignature as error:
            raise NotGranted("the link is not valid") from error
        if link["until"] < time.time():
            raise NotGranted("the link has expired")
        return link

    def _link(self, method: str, life_s: int, **fields: Any) -> str:
        return LINK_PATH + self._signer.dumps({"until": int(time.time()) + life_s, **fields}, salt=method)

    @cached_property
    def _signer(self) -> URLSafeSerializer:
        return URLSafeSerializer(self.get(_SECRET))

    def _parts(self, key: str) -> Path:
        return self.folder / f"{key}.parts"

    def _drop_receipt(self, key: str, slot: PartSlot) -> None:
        for receipt in self._parts(key).glob(f"{slot.number}.*"):
            receipt.unlink()

    @contextmanager
    def _writing(self, key: str) -> Iterator[IO[bytes]]:
        """All drafts lie at the top, so that any later write deletes what a killed worker left."""
        with _naming_a_full_disk(), scratch_in(self.folder) as drafts:
            with (drafts / "object").open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            (self.folder / key).parent.mkdir(parents=True, exist_ok=True)
            (drafts / "object").replace(self.folder / key)

    @contextmanager
    def _open_upload(self, key: str) -> Iterator[IO[bytes]]:
        path = self._parts(key) / "content"
        try:
            with path.open("r+b") as content:
                fcntl.flock(content, fcntl.LOCK_EX)
                path.stat()  # It may have been joined while this waited for the lock.
                yield content
        except FileNotFoundError as error:
            raise NotFound("the upload is complete or deleted, and takes no more parts") from error
