"""Works on the next few files while the caller uses one, since most of that work is in other processes."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def overlapped(
    work: Callable[[_Item, Callable[..., None]], _Result], items: Iterable[_Item], at_once: int
) -> Generator[_Result, None, None]:
    """Results and errors come in the items' order.

    `work` is also given a progress callback, which raises once the caller has stopped.
    """
    stopped = threading.Event()
    started: deque[Future[_Result]] = deque()

    def check_wanted(*_: object) -> None:
        if stopped.is_set():
            raise CancelledError

    with ThreadPoolExecutor(at_once) as threads:
        try:
            for item in items:
                started.append(threads.submit(work, item, check_wanted))
                if len(started) > at_once:
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        finally:
            stopped.set()
            threads.shutdown(cancel_futures=True)
