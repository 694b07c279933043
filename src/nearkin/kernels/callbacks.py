"""Rulers that call the user's own function, so that every scan and tree can use it.

Both reach the function by its address, which keeps the kernels the same for every function and
so lets them be cached. An exception travels by Numba's own route: each compiled caller returns at
once, and the kernel's caller in Python receives it.
"""

import functools
import inspect
import pickle
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import carray, njit, types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from nearkin.arrays import Array
from nearkin.kernels.compile import inline
from nearkin.kernels.lanes import F64, I8, I32, Code, Lanes, Memory, generated

_POINTER = I8.as_pointer()
_ROW_CALL = types.CPointer(types.float64), types.CPointer(types.float64), types.int64


@inline
def _checked(distance: float) -> float:
    if not distance >= 0:
        raise ValueError("the metric returned NaN or a negative number; a distance is 0 or more")
    return distance


@generated(float)
def _call_python(code: Code, objects: Memory, query: Lanes, row: Lanes) -> Lanes:
    """float(function(queries[query], rows[row])), under the interpreter's lock."""
    builder, python = code.builder, code.context.get_python_api(code.builder)
    function, queries, rows = (
        Lanes(code, builder.inttoptr(objects.load(place).value, _POINTER)) for place in range(3)
    )
    lock = python.gil_ensure()

    def stop_if(failed: ir.Value, *owned: Lanes) -> None:
        with builder.if_then(failed, likely=False):
            for item in owned:
                python.decref(item.value)
            python.gil_release(lock)
            code.context.call_conv.return_exc(builder)

    # A function written in C would not notice Ctrl-C by itself.
    stop_if((code.call("PyErr_CheckSignals", I32) < 0).value)
    a = code.call("PySequence_GetItem", _POINTER, queries, query)
    stop_if(cgutils.is_null(builder, a.value))
    b = code.call("PySequence_GetItem", _POINTER, rows, row)
    stop_if(cgutils.is_null(builder, b.value), a)
    result = Lanes(code, python.call_function_objargs(function.value, [a.value, b.value]))
    stop_if(cgutils.is_null(builder, result.value), a, b)
    distance = python.float_as_double(result.value)
    stop_if(python.c_api_error(), a, b, result)
    for item in (a, b, result):
        python.decref(item.value)
    python.gil_release(lock)
    return Lanes(code, distance)


class PythonRuler(NamedTuple):
    objects: Array  # the addresses of the function, the queries and the rows

    def measure(self, query: int, row: int) -> float:
        return _checked(_call_python(self.objects, query, row))


def python_ruler(function: Callable[[Any, Any], float], queries: Any, rows: Any) -> PythonRuler:
    objects = np.fromiter((function, queries, rows), object, 3)
    # As a view of the objects' own array, the addresses keep the objects alive.
    return PythonRuler(np.frombuffer(objects.data, np.intp))


@generated(float)
def _call_compiled(code: Code, address: Lanes, pair: Memory) -> Lanes:
    builder, convention = code.builder, code.context.call_conv
    kind = convention.get_function_type(types.float64, _ROW_CALL)
    function = builder.inttoptr(address.value, kind.as_pointer())
    width = pair.shape[1]
    arguments = [builder.bitcast(pair.address(at), F64.as_pointer()) for at in (0, width)]
    status, distance = convention.call_function(
        builder, function, types.float64, _ROW_CALL, [*arguments, width.value]
    )
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return Lanes(code, distance)


class CompiledRuler(NamedTuple):
    """The function gets copies of the two rows, so it may write to them and do no harm."""

    address: int
    queries: Array
    rows: Array
    pair: Array  # (2, columns)

    def measure(self, query: int, row: int) -> float:
        for column in range(self.pair.shape[1]):
            self.pair[0, column] = self.queries[query, column]
            self.pair[1, column] = self.rows[row, column]
        return _checked(_call_compiled(self.address, self.pair))


class Compiled(NamedTuple):
    address: int
    precision: type[np.floating]
    owner: object  # keeps the code at that address alive


def compile_for_rows(
    function: Callable[..., float], keywords: Mapping[str, Any]
) -> Compiled | None:
    """A way to call a Numba function on rows of numbers, or None if Python must call it."""
    if not is_jitted(function):
        return None
    bound = inspect.signature(function).bind(None, None, **keywords)
    bound.apply_defaults()
    return _compile(function, pickle.dumps(bound.args[2:]))


@functools.lru_cache(maxsize=32)
def _compile(function: Callable[..., float], pickled_extras: bytes) -> Compiled | None:
    extras = pickle.loads(pickled_extras)

    def call(a: Any, b: Any, width: int) -> float:
        return function(carray(a, width), carray(b, width), *extras)

    # A function that was given signatures may take only one of the two precisions.
    for precision, element in ((np.float64, types.float64), (np.float32, types.float32)):
        pointer = types.CPointer(element)
        try:
            owner = njit(types.float64(pointer, pointer, types.int64))(call)
        except NumbaError:
            continue
        (result,) = owner.overloads.values()
        address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        return Compiled(address, precision, owner)
    return None
