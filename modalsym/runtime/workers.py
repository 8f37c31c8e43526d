"""What a task has to take along to another process: the user's own feature functions."""

import contextlib
import pickle
from collections.abc import Callable
from typing import Any

#: By name. `register_feature` fills it.
USER_FUNCTIONS: dict[str, Callable[[Any], float]] = {}


class Portable:
    """A callable that, wherever it is unpickled, brings the registered feature functions with it."""

    def __init__(self, task: Callable[..., Any]) -> None:
        self.task = task

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.task(*arguments, **options)

    def __sizeof__(self) -> int:
        # joblib's Dask backend sends an argument once, and not with every batch, only if it is large. It
        # cannot see the arrays inside a task.
        return 1 << 20

    def __reduce__(self) -> tuple[Any, ...]:
        import joblib

        # A function that cannot travel must not stop the tasks that do not use it. One that does use
        # it fails on the worker, with the function's name.
        packed = {}
        for name, function in list(USER_FUNCTIONS.items()):
            with contextlib.suppress(Exception):
                packed[name] = pickle.dumps(joblib.wrap_non_picklable_objects(function, keep_wrapper=False))
        return _arrive, (self.task, packed)


def _arrive(task: Callable[..., Any], packed: dict[str, bytes]) -> Portable:
    for name, function in packed.items():
        with contextlib.suppress(ImportError, AttributeError):
            USER_FUNCTIONS[name] = pickle.loads(function)
    return Portable(task)
