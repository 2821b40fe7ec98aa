"""Failures that a person can act on. `code` is stable, so programs may match on it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

_MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EMFILE)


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


class StageFailed(MatchreelError):
    code = "stage_failed"
    retryable = True


@contextmanager
def explaining_files() -> Iterator[None]:
    """For the functions that users call, which raise only MatchreelError."""
    try:
        yield
    except OSError as error:
        if error.filename is None or error.errno in _MACHINE_FAULTS:
            raise StageFailed(str(error)) from error
        raise InvalidInput(f"cannot use {error.filename}: {error.strerror}") from error


def describe_invalid(error: ValidationError) -> str:
    """One line that names each wrong field."""
    problems = ((".".join(map(str, problem["loc"])), _plainly(problem["msg"])) for problem in error.errors())
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems)


def _plainly(message: str) -> str:
    if message.startswith(r"String should match pattern '^[^\x00-\x1f]+$"):
        return "must be one line of text, and not empty"
    return message.removeprefix("Value error, ")
