import itertools
import threading

import pytest

from matchreel.core.threads import overlapped


def test_results_keep_their_order_though_a_later_one_ends_first():
    second_done = threading.Event()

    def work(item, _):
        assert item == 1 or second_done.wait(60)
        second_done.set()
        return item

    assert list(overlapped(work, range(9), 2)) == list(range(9))


def test_an_error_stops_the_work_under_way_and_starts_no_more():
    second_began, taken = threading.Event(), itertools.count()

    def work(item, on_progress):
        if item == 0:
            second_began.wait(60)
            raise ValueError("the first is damaged")
        second_began.set()
        while True:
            on_progress(0.5)

    with pytest.raises(ValueError, match="the first"):
        list(overlapped(work, taken, 2))
    assert next(taken) == 3
