"""Names for the array types that cross module borders."""

import math
import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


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


def is_small_and_tame(values: Array) -> bool:
    """Whether a few floats are all finite and safe to square, found in under a microsecond."""
    return values.size <= 4096 and float(np.vdot(values, values)) < 1e300
