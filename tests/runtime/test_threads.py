import contextlib
import itertools
import sys
import threading
import time

import pytest

from modalsym.runtime.threads import in_background, in_threads


def test_results_come_in_order_though_they_finish_in_another():
    second_done = threading.Event()

    def work(task):
        if task == 0:
            assert second_done.wait(60)
        if task == 2:
            second_done.set()
        return -task

    assert in_threads(work, range(5), 2) == [0, -1, -2, -3, -4]


def test_the_first_tasks_error_is_raised_and_the_threads_end():
    def work(task):
        raise ValueError(f"task {task}")

    before, exits = set(threading.enumerate()), []
    with pytest.raises(ValueError, match="task 0"):
        list(in_background(work, range(50), 3, lambda: exits.append(True)))
    assert exits == [True] and set(threading.enumerate()) <= before


# An interrupt that lands in a finalizer is reported, and not raised.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_in_any_function_never_hangs():
    def interrupted(at, events):
        def interrupt(_frame, event, _argument):
            if event == "call" and next(events) == at:  # Python handles signals as it enters a function
                raise KeyboardInterrupt

        with contextlib.suppress(BaseException):
            sys.setprofile(interrupt)
            in_threads(time.sleep, [0.002] * 4, 2)
            sys.setprofile(None)  # an interrupt would have done this too

    for at in itertools.count():
        events = itertools.count()
        caller = threading.Thread(target=interrupted, args=(at, events), daemon=True)
        caller.start()
        caller.join(20)
        assert not caller.is_alive(), f"at call {at}"
        if next(events) <= at:
            break
    assert at > 10
