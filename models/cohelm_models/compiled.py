"""Numba compilation with one set of options, keeping each function's signature for mypy."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.misc.appdirs import user_cache_dir

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. Division by zero gives inf or NaN, as in NumPy."""
    return _compiled(function)


def inlined(function: _Function) -> _Function:
    """A kernel that other kernels absorb, for the small steps of a hot loop."""
    return _compiled(function, inline="always")


def _compiled(function: _Function, **options: str) -> _Function:
    # No kernel is called from C, and a wrapper for that takes time to compile.
    jit = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    dispatcher = jit(function)
    # With no folder to write in, every run compiles. NUMBA_DISABLE_JIT leaves a plain function.
    with suppress(RuntimeError, AttributeError):
        dispatcher.enable_caching()
    return cast(_Function, dispatcher)


def _cache_each_installation_apart() -> None:
    """Numba misses a change to a kernel's callee, so an upgrade would run on old machine code."""
    for record in Path(__file__).parents[1].glob("cohelm-*.dist-info/RECORD"):
        edition = hashlib.sha256(record.read_bytes()).hexdigest()[:12]
        caches = numba.config.CACHE_DIR or user_cache_dir("cohelm", appauthor=False)
        numba.config.CACHE_DIR = str(Path(caches, edition))


_cache_each_installation_apart()
