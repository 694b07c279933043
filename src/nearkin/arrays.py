"""Names for the array types that cross module borders."""

import math
import sys
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]

FEW_VALUES = 4096
_tame: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


def frozen(array: Array) -> Array:
    """A read-only, C-ordered view. Numba compiles once for each layout, so kernels get this."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


def aligned(shape: tuple[int, ...], dtype: type[np.generic], *, zeroed: bool = False) -> Array:
    """A new array that starts on a cache line, so that no vector load spans two."""
    allocate = np.zeros if zeroed else np.empty
    raw = allocate(math.prod(shape) * np.dtype(dtype).itemsize + 63, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.__array_interface__["data"][0] % 64)


def is_from(library: str, name: str, value: object) -> bool:
    """`isinstance` without the import: a library that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def vouch_for(values: Array) -> None:
    """Note that an array which nobody can change is tame, so that no check reads it again."""
    _tame[id(values)] = values


def is_known_tame(values: Array) -> bool:
    """Whether floats are all finite and safe to square, as far as a microsecond can tell."""
    if values.size > FEW_VALUES:
        return _tame.get(id(values)) is values
    return float(np.vdot(values, values)) < 1e300
