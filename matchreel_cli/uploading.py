"""Resumable uploads, several parts at a time."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from matchreel.core.files import write_file
from matchreel.errors import InvalidInput, MatchreelError
from matchreel.media.source import Source
from matchreel.render.brand import Brand, Look
from matchreel.settings import get_settings
from matchreel_cli.client import Client, Refused
from matchreel_cli.display import console, progress_bars

_PARTS_AT_ONCE = 4
_MOST_IDLE_ROUNDS = 3
_BLOCK_BYTES = 1 << 20


def upload_file(client: Client, path: Path) -> str:
    """The upload's id. The same unchanged file is sent once, however often this is called or cut off."""
    name, size = Source.from_path(path).name, path.stat().st_size
    if size == 0:
        raise InvalidInput(f"{path} is empty")
    memo = _memo_file(client, path)
    if (upload := _earlier_upload(client, memo)) is None:
        upload = client.call("POST", "/uploads", {"filename": name, "size_bytes": size, "multipart": True})
        write_file(memo, upload["id"])
    elif upload["parts"]:
        console.print(f"Resuming the upload of {name}: {upload['missing_parts']} parts to go")

    with progress_bars() as bars:
        total, idle_rounds = upload["missing_parts"], 0
        bar = bars.add_task(f"upload {name}", total=total)
        while upload["parts"]:
            refusal = _send_parts(client, path, upload["parts"], lambda: bars.advance(bar))
            missing = upload["missing_parts"]
            upload = client.call("GET", f"/uploads/{upload['id']}")
            bars.update(bar, completed=total - upload["missing_parts"])
            idle_rounds = idle_rounds + 1 if upload["missing_parts"] >= missing else 0
            if idle_rounds == _MOST_IDLE_ROUNDS:
                raise refusal or MatchreelError(f"storage does not keep the parts of {name}")
    if _memo_file(client, path) != memo:
        raise InvalidInput(f"{path} changed while it was sent: submit it once it is finished")
    return upload["id"]


def upload_brand(client: Client, name: str, brand: Brand) -> str:
    """Its id, which is the same for as long as the brand is."""
    files = {f"{kind}_id": upload_file(client, path) for kind, path in brand.files.items()}
    look = brand.model_dump(include=set(Look.model_fields))
    return client.call("POST", "/brands", {"name": name, **look, **files})["id"]


def _send_parts(
    client: Client, path: Path, parts: list[dict[str, Any]], on_sent: Callable[[], object]
) -> Refused | None:
    """Stops at a URL that seems to have expired, as one does with the credentials that signed it."""
    with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
        try:
            for _ in pool.map(lambda part: _send(client, path, part), parts):
                on_sent()
        except Refused as refusal:
            if refusal.status not in (400, 403):
                raise
            return refusal
    return None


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
