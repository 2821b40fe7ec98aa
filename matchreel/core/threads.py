"""Threads for work that is mostly done in other processes. An exception stops all of it."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial

from matchreel.core.progress import OnProgress

WeightedWork = tuple[float, Callable[[OnProgress], None]]
"""Its weight in the progress, and what does it."""

_REPORT_EVERY_S = 0.5


def overlapped[Item, Result](
    work: Callable[[Item, Callable[..., None]], Result], items: Iterable[Item], at_once: int
) -> Generator[Result]:
    """Works on the next few items while the caller uses one. Results and errors come in the items' order.

    `work` is also given a progress callback, which raises once the caller has stopped.
    """
    started: deque[Future[Result]] = deque()
    with cancellable_pool(at_once) as (pool, check_wanted):
        for item in items:
            started.append(pool.submit(work, item, check_wanted))
            if len(started) > at_once:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def run_all(works: Sequence[WeightedWork], at_once: int, on_progress: OnProgress) -> None:
    """`on_progress` is called in this thread."""
    done, total = [0.0] * len(works), sum(weight for weight, _ in works)
    with cancellable_pool(at_once) as (pool, check_wanted):

        def note(place: int, share: float) -> None:
            check_wanted()
            done[place] = share * works[place][0]

        pending = {pool.submit(work, partial(note, place)) for place, (_, work) in enumerate(works)}
        while pending:
            finished, pending = wait(pending, _REPORT_EVERY_S, FIRST_EXCEPTION)
            for future in finished:
                future.result()
            on_progress(sum(done) / total)


@contextmanager
def cancellable_pool(
    at_once: int, interrupt: Callable[[], None] = lambda: None
) -> Iterator[tuple[ThreadPoolExecutor, Callable[..., None]]]:
    """The pool, and a check for its work to call, which raises once the block is over.

    `interrupt` then stops work that would not come to a check by itself.
    """
    stopped, pool = threading.Event(), ThreadPoolExecutor(at_once)

    def check_wanted(*_: object) -> None:
        if stopped.is_set():
            raise CancelledError

    try:
        yield pool, check_wanted
    finally:
        stopped.set()
        interrupt()
        pool.shutdown(cancel_futures=True)
