"""The compile policy, as four decorators.

Compiled code here never allocates, so callers pass in outputs and scratch space. That removes
all reference counting, and lets a cached kernel load without starting Numba's runtime.
`fastmath` is always off: a distance must have the same bits wherever it is computed.
"""

import functools
import os
from collections.abc import Callable
from typing import Any, cast

from numba import njit, typeof
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import overload, register_jitable

from nearkin.kernels.cache import KernelCache

_OFTEN = 50
_OPTIONS = {"error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True, "_nrt": False}

if hasattr(os, "register_at_fork"):
    # A child would wait for ever on a lock that one of its parent's other threads held.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """An entry point from Python: compiled on first use, cached on disk, run without the GIL."""
    dispatcher = njit(function, nogil=True, **_OPTIONS)
    dispatcher._cache = KernelCache(function)
    compile_for = dispatcher.compile

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile_keeping_gil_for_callbacks(signature: Any) -> Any:
        # Beside a busy thread, each callback would wait 5 ms to get the GIL back.
        dispatcher.targetoptions["nogil"] = "PythonRuler" not in str(signature)
        return compile_for(signature)

    dispatcher.compile = compile_keeping_gil_for_callbacks
    return cast(Function, dispatcher)


def bind[Result](compiled: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """A kernel with fixed arguments. A call that is often repeated skips the look-up by type."""
    dispatcher: Any = compiled
    entry, calls = compiled, 0

    def call() -> Result:
        nonlocal entry, calls
        calls += 1
        if calls == _OFTEN:
            entry = dispatcher.get_overload(tuple(map(typeof, arguments)))
        return entry(*arguments)

    return call


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that is merged into the kernels that call it. Python may call it too."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper for kernels that is large or rarely run, and so is not forced inline."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def operation[Function: Callable[..., Any]](stub: Function) -> Function:
    """A call that the class of its first argument, a named tuple, settles at compile time.

    The stub `def measure(ruler, query, row): return ruler.measure(query, row)` makes
    `measure(ruler, ...)` in a kernel inline the method of that name. Numba tells named tuples
    apart by name and fields alone, so each such class needs a name of its own.
    """

    @functools.wraps(stub)
    def choose(record: Any, *arguments: Any) -> Any:
        return getattr(record.instance_class, stub.__name__)

    overload(stub, strict=False, jit_options={**_OPTIONS, "forceinline": True})(choose)
    return stub
