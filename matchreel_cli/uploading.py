"""Resumable uploads, several parts at a time."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from matchreel.errors import InvalidInput
from matchreel.media.source import Source
from matchreel.settings import get_settings
from matchreel_cli.client import Client, Refused
from matchreel_cli.display import console, progress_bars

_PARTS_AT_ONCE = 4
_BLOCK_BYTES = 1 << 20


def upload_file(client: Client, path: Path) -> str:
    """The upload's id. The same unchanged file is sent once, however often this is called or cut off."""
    name, size = Source.from_path(path).name, path.stat().st_size
    if size == 0:
        raise InvalidInput(f"{path} is empty")
    memo = _memo_file(client, path)
    if (upload := _earlier_upload(client, memo)) is None:
        upload = client.call("POST", "/uploads", {"filename": name, "size_bytes": size, "multipart": True})
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(upload["id"])
    elif upload["parts"]:
        console.print(f"Resuming the upload of {name}: {upload['missing_parts']} parts to go")

    with progress_bars() as bars, ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
        bar = bars.add_task(f"upload {name}", total=upload["missing_parts"])
        while upload["parts"]:
            for _ in pool.map(lambda part: _send(client, path, part), upload["parts"]):
                bars.advance(bar)
            upload = client.call("GET", f"/uploads/{upload['id']}")
    if _memo_file(client, path) != memo:
        raise InvalidInput(f"{path} changed while it was sent: submit it once it is finished")
    return upload["id"]


def _send(client: Client, path: Path, part: dict[str, Any]) -> None:
    def blocks() -> Iterator[bytes]:
        with path.open("rb") as file:
            file.seek(part["offset"])
            for sent in range(0, part["size_bytes"], _BLOCK_BYTES):
                wanted = min(_BLOCK_BYTES, part["size_bytes"] - sent)
                if len(block := file.read(wanted)) < wanted:
                    raise InvalidInput(f"{path} shrank while it was sent")
                yield block

    client.put(part["url"], part["size_bytes"], blocks)


def _memo_file(client: Client, path: Path) -> Path:
    """Named for the service, the key and the file's state: any write to the file starts a new upload."""
    status = path.stat()
    identity = (
        client.url,
        client.key,
        path.resolve(),
        status.st_size,
        status.st_mtime_ns,
        status.st_ctime_ns,
    )
    return get_settings().data_dir / "submitted" / hashlib.sha256(ascii(identity).encode()).hexdigest()


def _earlier_upload(client: Client, memo: Path) -> dict[str, Any] | None:
    if not memo.exists() or not (upload_id := memo.read_text()):
        return None
    try:
        return client.call("GET", f"/uploads/{upload_id}")
    except Refused as refusal:
        if refusal.status not in (404, 409):
            raise
        return None
