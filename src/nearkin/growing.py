"""Appending to arrays at a cost in proportion to what is added, with no array ever changing.

The result is the front of a larger buffer. Only the latest such view may grow in place, and only
once, so two models that extend the same rows never write over each other.
"""

import weakref

import numpy as np

from nearkin.arrays import Array

_latest_views: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


def appended(array: Array, more: Array) -> Array:
    """The rows of `array` and then those of `more`, in a type that holds both."""
    rows, dtype = len(array) + len(more), np.promote_types(array.dtype, more.dtype)
    buffer = array.base if _latest_views.pop(id(array), None) is array else None
    if buffer is None or len(buffer) < rows or buffer.dtype != dtype:
        buffer = np.empty((rows + len(array) // 2, *array.shape[1:]), dtype)
        buffer[: len(array)] = array
    buffer[len(array) : rows] = more
    view = buffer[:rows]
    _latest_views[id(view)] = view
    return view
