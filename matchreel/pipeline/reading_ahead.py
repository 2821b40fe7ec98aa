"""Keeps a GPU fed: the next chunk's input is fetched and made ready while this one is on the card."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from matchreel.pipeline.context import Context

T = TypeVar("T")

_reader = ThreadPoolExecutor(1)
# One chunk at most, since the next step in this process may be another job's.
_ahead: dict[tuple[Any, ...], Future[Any]] = {}


def chunk_input(context: Context, read: Callable[[Context], T], device: str) -> T:
    """What `read` gives for this chunk. On a CPU, reading ahead would only take a core from the work."""
    job, chunk = context.job, context.chunk
    ready = _ahead.pop((read, job.run_id, chunk), None)
    _ahead.clear()
    content = ready.result() if ready else read(context)
    if device == "cuda" and chunk is not None and chunk + 1 in context.chunks:
        _ahead[read, job.run_id, chunk + 1] = _reader.submit(read, Context(job, chunk + 1))
    return content
