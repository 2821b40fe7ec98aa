"""Failures that a person can act on. `code` is stable, so programs may match on it."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Self

from pydantic import ValidationError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""A full disk, a used-up quota, and a limit on a file's size."""
_MACHINE_FAULTS = (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ESTALE)


class MatchreelError(Exception):
    code = "error"
    retryable = False
    stage: str | None = None


class InvalidInput(MatchreelError):
    code = "invalid_input"


class UnreadableMedia(InvalidInput):
    code = "unreadable_media"


class LimitExceeded(InvalidInput):
    code = "limit_exceeded"


class UnusablePath(InvalidInput):
    """The fault of whoever chose the path. In the service that is never the tenant."""


class NothingToShow(InvalidInput):
    code = "nothing_to_show"


class MissingProgram(MatchreelError):
    code = "missing_program"
    retryable = True


class WeightsUnavailable(MatchreelError):
    code = "weights_unavailable"
    retryable = True


class TimedOut(MatchreelError):
    code = "timed_out"
    retryable = True


class DiskFull(MatchreelError):
    code = "disk_full"
    retryable = True

    @classmethod
    def at(cls, path: str | Path) -> Self:
        path = Path(*takewhile(lambda part: not part.startswith(".draft-"), Path(path).resolve().parts))
        disk = next((place for place in (path, *path.parents) if os.path.ismount(place)), path.anchor)
        return cls(f"no room to write in {path}: the disk at {disk} is full, or a quota on it is used up")


class StageFailed(MatchreelError):
    code = "stage_failed"
    retryable = True


@contextmanager
def explaining_files() -> Iterator[None]:
    """For the functions that users call, which raise only MatchreelError."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise (DiskFull.at(error.filename) if error.filename else DiskFull("a disk is full")) from error
        if error.filename is None or error.errno in _MACHINE_FAULTS:
            raise StageFailed(str(error)) from error
        raise UnusablePath(f"cannot use {error.filename}: {error.strerror}") from error


def describe_invalid(error: ValidationError) -> str:
    """One line that names each wrong field."""
    problems = ((".".join(map(str, problem["loc"])), _plainly(problem["msg"])) for problem in error.errors())
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems)


def _plainly(message: str) -> str:
    if message.startswith(r"String should match pattern '^[^\x00-\x1f]+$"):
        return "must be one line of text, and not empty"
    return message.removeprefix("Value error, ")
