"""The one way to write files: complete or not at all, and never over an input.

Work is drafted in a hidden folder on the output's own disk, and renamed into place. The run holds a lock on
that folder, so the next run to write there can tell a killed run's drafts from a living one's.
"""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from matchreel.errors import (
    NO_ROOM,
    DiskFull,
    InvalidInput,
    StageFailed,
    UnreadableMedia,
    UnusablePath,
)

_DRAFTS = re.compile(r"\.draft-[0-9a-f]{32}|\.rendering-\w{8}")  # The second is what 0.2.0 left.
_UNFINISHED, _FINISHED = "unfinished", "finished"
_NEARLY_FULL_BYTES = 256 * 1024
_SAMPLES, _SAMPLE_BYTES = 64, 64 * 1024


def write_file(
    path: Path, content: bytes | str, *, inputs: Iterable[Path] = (), durable: bool = True
) -> None:
    content = content.encode() if isinstance(content, str) else content
    if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which a rename would destroy.
        path.write_bytes(content)
        return
    with replacing(path, inputs=inputs, durable=durable) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: Path, *, inputs: Iterable[Path] = (), durable: bool = True) -> Iterator[Path]:
    """A draft, which takes the place of `path` only if the block ends well.

    A file that is not `durable` is quicker to write, but a power cut may damage it.
    """
    require_replaceable(path, inputs)
    path = path.resolve()  # A link keeps pointing at the file.
    with scratch_in(path.parent) as scratch:
        draft = scratch / _UNFINISHED / path.name
        draft.parent.mkdir()
        yield draft
        if durable:
            _flush(draft)
        _move(draft, path)


@contextmanager
def replacing_files(folder: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """An empty folder. If the block ends well, all the files in it replace their namesakes in `folder`."""
    inputs = list(inputs)
    with scratch_in(folder) as scratch:
        drafts = scratch / _UNFINISHED
        drafts.mkdir()
        yield drafts
        for draft in drafts.iterdir():
            require_replaceable(folder / draft.name, inputs)
            _flush(draft)
        # From this rename on the set counts as written: if this run dies, the next one moves the rest.
        drafts.rename(scratch / _FINISHED)


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Room for work on the disk of `folder`. What goes wrong with it is never blamed on the input."""
    with _drafts_folder(folder, uuid.uuid4().hex) as scratch:
        try:
            yield scratch
        except (OSError, UnreadableMedia, StageFailed) as error:
            # Libraries and ffmpeg do not always say why they could not write.
            if _is_full(folder):
                raise DiskFull.at(folder) from error
            if isinstance(error, OSError) and error.errno not in NO_ROOM and _concerns(error, scratch):
                raise StageFailed(f"cannot use the scratch space in {folder}: {error.strerror}") from error
            raise


@contextmanager
def first_unused(paths: Iterable[Path], is_used: Callable[[Path], bool] = Path.exists) -> Iterator[Path]:
    """The first of endless `paths` that is not used, and that no other run is about to write."""
    with ExitStack() as held:
        for path in paths:
            if is_used(path):
                continue
            with suppress(Timeout):
                name = hashlib.blake2b(os.fsencode(path.name), digest_size=16).hexdigest()
                held.enter_context(_drafts_folder(path.parent, name))
                if not is_used(path):
                    break
        yield path


def set_aside(folder: Path, moved: Iterable[Path], copied: Iterable[Path] = ()) -> Path:
    """Keeps files from under `folder` in its first free `earlier-N/`, which is returned."""
    with first_unused(folder / f"earlier-{number}" for number in count(1)) as earlier:
        with scratch_in(folder) as scratch:
            (scratch / earlier.name).mkdir()
            for file in copied:
                shutil.copy(file, scratch / earlier.name)
            (scratch / earlier.name).rename(earlier)
        for file in moved:
            (earlier / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            file.rename(earlier / file.relative_to(folder))
    return earlier


def recover(folder: Path) -> None:
    """Deletes the drafts that killed runs left in `folder`, and moves those that were finished into place."""
    with suppress(OSError):
        for name in filter(_DRAFTS.fullmatch, os.listdir(folder)):  # noqa: PTH208 (paths cost ten times more)
            with suppress(OSError), _locked(folder / name):  # Timeout is an OSError.
                _clear(folder / name)


def require_replaceable(path: Path, inputs: Iterable[Path] = ()) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise UnusablePath(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a file'}")
    if is_among(path, inputs):
        raise InvalidInput(f"{path} is one of the inputs: choose another name for the output")


def require_writable(folder: Path) -> None:
    """Refuses, before work that can take hours, a folder that can be neither written in nor made."""
    folder = folder.absolute()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise UnusablePath(f"cannot write under {nearest}: it is a file")
    if not os.access(nearest, os.W_OK):
        raise UnusablePath(f"cannot write under {nearest}: it is read-only")


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Under any name: through a link, or in another letter case where the disk ignores that."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def fingerprint(path: Path) -> str:
    """Tells one recording from another by its size and 4 MB from all over it, without reading the rest."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for place in range(_SAMPLES):
            file.seek(max(size - _SAMPLE_BYTES, 0) * place // (_SAMPLES - 1))
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()


@contextmanager
def _drafts_folder(folder: Path, name: str) -> Iterator[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        recover(folder)
        drafts = folder.resolve() / f".draft-{name}"
        with _locked(drafts):
            drafts.mkdir(exist_ok=True)
            try:
                yield drafts
            finally:
                _clear(drafts)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise DiskFull.at(folder) from error
        raise


@contextmanager
def _locked(drafts: Path) -> Iterator[None]:
    """Raises Timeout at once where another run holds the lock."""
    lock = drafts.with_name(f"{drafts.name}.lock")
    with FileLock(lock, blocking=False):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def _clear(drafts: Path) -> None:
    if (drafts / _FINISHED).is_dir():
        for draft in sorted((drafts / _FINISHED).iterdir()):
            _move(draft, drafts.parent / draft.name)
    shutil.rmtree(drafts, ignore_errors=True)


def _flush(draft: Path) -> None:
    """A network disk may tell only now that it is full."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())


def _move(draft: Path, path: Path) -> None:
    with suppress(OSError):
        shutil.copymode(path, draft)
    draft.replace(path)


def _is_full(folder: Path) -> bool:
    return folder.is_dir() and (disk := shutil.disk_usage(folder)).free < _NEARLY_FULL_BYTES < disk.total


def _concerns(error: OSError, folder: Path) -> bool:
    return isinstance(error.filename, str | Path) and Path(error.filename).is_relative_to(folder)
