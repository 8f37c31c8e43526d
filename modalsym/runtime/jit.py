"""The one way in which this package compiles a function."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

#: Casts for kernels, in which `int` leaves a narrow type as it is. An unsigned index needs no wrap-around test.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
uint64: Callable[[Any], Any] = np.uint64

# NumPy's error model gives NaN for 0/0, and drops the checks that would stop a loop from vectorising.
_compile = functools.partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


#: Kernels compile in constants or functions of these files, which hold no kernel themselves.
_ALSO_COMPILED = (
    "simd.py",
    "tiles.py",
    "vectors.py",
    "frames.py",
    "relations.py",
    "alphabet.py",
    "structure.py",
    "evidence.py",
)


@functools.cache
def _sources_digest() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].glob("*/*.py")):
        source = path.read_bytes()
        if b"modalsym.runtime.jit" in source or path.name in _ALSO_COMPILED:
            digest.update(source)
    return digest.digest()


def kernel(function: Function, **options: bool) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    try:
        compiled: Any = _compile(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return cast(Function, _compile(**options)(function))
    # numba watches only a kernel's own file. After an upgrade that changed a function in another, it
    # would go on running the old machine code.
    with contextlib.suppress(AttributeError):
        compiled._cache._cache_file._source_stamp = _sources_digest()
    return cast(Function, compiled)


def bare_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so, like an `inner` function, counts no references."""
    return kernel(function, _nrt=False)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call and that allocates nothing.

    Without an allocator there is no reference counting, whose atomic operations would cost more
    than these short functions do, and would make threads fight over the arrays that they share.
    """
    return cast(Function, _compile(_nrt=False, no_cpython_wrapper=True)(function))


def inlined(function: Function) -> Function:
    """An `inner` function that is so short, or takes so many arrays, that a call would cost more."""
    return cast(Function, _compile(_nrt=False, no_cpython_wrapper=True, forceinline=True)(function))


def pasted(function: Function) -> Function:
    """A large function with one caller, which is compiled as part of it, and not first on its own as well."""
    return cast(Function, _compile(_nrt=False, inline="always")(function))
