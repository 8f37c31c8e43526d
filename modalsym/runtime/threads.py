"""Threads for kernels, which release the interpreter lock."""

import contextlib
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


@functools.cache
def _cores() -> int:
    import joblib  # not before it is needed, for the sake of quick refusals

    return joblib.cpu_count()


def thread_count(n_jobs: int | None = None) -> int:
    """The threads that `n_jobs` asks for. None is every core, as far as `NUMBA_NUM_THREADS` allows.

    joblib sets that variable in its worker processes, so nested work does not oversubscribe.
    """
    if n_jobs is None:
        return max(1, min(_cores(), int(os.environ.get("NUMBA_NUM_THREADS", _cores()))))
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


def in_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None = None
) -> list[Result]:
    """`work(task)` for each task, in order."""
    threads = min(thread_count(n_jobs), len(tasks)) if len(tasks) > 1 else 1
    if threads <= 1:
        return [work(task) for task in tasks]
    return list(in_background(work, tasks, threads))


def in_background(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    threads: int,
    on_exit: Callable[[], None] = lambda: None,
) -> Iterator[Result]:
    """Yield `work(task)` in order, leaving the calling thread free to see Ctrl-C.

    `on_exit` runs before the threads are joined, so that it can tell a long kernel to stop.
    """
    # Not a ThreadPoolExecutor: it takes locks in Python code, where Ctrl-C can leave one held for good.
    pending = deque(enumerate(tasks))
    finished: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()

    def serve() -> None:
        with contextlib.suppress(IndexError):  # no task is left
            while True:
                place, task = pending.popleft()
                try:
                    finished.put((place, work(task), None))
                except BaseException as error:
                    finished.put((place, None, error))

    workers: list[threading.Thread] = []
    outcomes: dict[int, list[Any]] = {}
    try:
        for _ in range(min(threads, len(tasks))):
            worker = threading.Thread(target=serve, daemon=True)
            worker.start()
            workers.append(worker)
        for turn in range(len(tasks)):
            while turn not in outcomes:
                place, *outcome = finished.get()
                outcomes[place] = outcome
            result, error = outcomes.pop(turn)
            if error is not None:
                raise error
            yield result
    finally:
        pending.clear()
        on_exit()
        for worker in workers:
            worker.join()


def chunks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `count` items."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
