"""Runs a few encoders at once, so that no core idles while one of them starts, seeks or finishes."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial

from matchreel.core.progress import OnProgress
from matchreel.settings import get_settings

Work = tuple[float, Callable[[OnProgress], None]]
"""Its weight in the progress, and what does it."""

# Each encoder has threads of its own, so more would only take more memory.
_MOST_AT_ONCE = 2
_REPORT_EVERY_S = 0.5


def run_side_by_side(works: Sequence[Work], on_progress: OnProgress) -> None:
    """`on_progress` is called in this thread. An exception, its own or a work's, stops them all."""
    done, stopped = [0.0] * len(works), threading.Event()

    def note(place: int, share: float) -> None:
        if stopped.is_set():
            raise CancelledError
        done[place] = share * works[place][0]

    pool = ThreadPoolExecutor(min(get_settings().threads, _MOST_AT_ONCE))
    try:
        pending = {pool.submit(work, partial(note, place)) for place, (_, work) in enumerate(works)}
        while pending:
            finished, pending = wait(pending, _REPORT_EVERY_S, FIRST_EXCEPTION)
            for future in finished:
                future.result()
            on_progress(sum(done) / sum(weight for weight, _ in works))
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
