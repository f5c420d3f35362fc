"""Numba compilation with one set of options, keeping each function's signature for mypy."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. Division by zero gives inf or NaN, as in NumPy."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: _Function) -> _Function:
    """A kernel that other kernels absorb, for the small steps of a hot loop."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "inline": "always"}
    return cast(_Function, numba.njit(**options)(function))
