"""Names for the array types that cross module borders."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


def frozen(array: Array) -> Array:
    """A read-only, C-ordered view. Numba compiles once for each layout, so kernels get only this."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
