"""The one way in which this package compiles a function."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's error model gives NaN for 0/0, and drops the checks that would stop a loop from vectorising.
_compile = functools.partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    try:
        return cast(Function, _compile(cache=True)(function))
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return cast(Function, _compile()(function))


def inner(function: Function) -> Function:
    """Compile a function that only kernels call and that allocates nothing.

    Without an allocator there is no reference counting, whose atomic operations would cost more
    than these short functions do, and would make threads fight over the arrays that they share.
    """
    return cast(Function, _compile(_nrt=False, no_cpython_wrapper=True)(function))


def inlined(function: Function) -> Function:
    """An `inner` function that is so short, or takes so many arrays, that a call would cost more."""
    return cast(Function, _compile(_nrt=False, no_cpython_wrapper=True, forceinline=True)(function))
