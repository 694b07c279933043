"""Whether a value from a file has the type that its field declares.

The annotations of the saved dataclasses are thus the schema of the format.
"""

import functools
import numbers
from collections.abc import Mapping
from types import UnionType
from typing import Any, Literal, TypeAliasType, get_args, get_origin, get_type_hints

import numpy as np

from nearkin.arrays import Array, Bools, Floats, Ints

_DTYPES: dict[object, type | UnionType] = {
    Array: np.generic,
    Floats: np.float64 | np.float32,  # what is learned from float32 rows may stay so
    Ints: np.signedinteger,
    Bools: np.bool_,
}
# NumPy's scalars serve as well as Python's.
_SCALARS: dict[object, type | UnionType] = {
    int: numbers.Integral,
    float: numbers.Real,
    bool: bool | np.bool_,
    Any: object,
}
field_types = functools.cache(get_type_hints)


def check_types(owner: str, values: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    """Values with no declared type are passed over."""
    for name, value in values.items():
        if not _is_a(value, types.get(name, Any)):
            raise ValueError(f"the field {name!r} of its {owner} has the wrong type")


def _is_a(value: Any, declared: Any) -> bool:
    if declared in _DTYPES:
        return isinstance(value, np.ndarray) and issubclass(value.dtype.type, _DTYPES[declared])
    if isinstance(declared, TypeAliasType):
        return _is_a(value, declared.__value__)
    origin, parts = get_origin(declared), get_args(declared)
    if origin is None:
        return isinstance(value, _SCALARS.get(declared, declared))
    if origin is Literal:
        return value in parts
    if origin is UnionType:
        return any(_is_a(value, part) for part in parts)
    if not isinstance(value, origin):
        return False
    if isinstance(value, Mapping):
        return _are_all(value.keys(), parts[0]) and _are_all(value.values(), parts[1])
    return _are_all(value, parts[0])


def _are_all(values: Any, declared: Any) -> bool:
    if declared is Any or set(map(type, values)) <= {declared}:  # a million words, at C's speed
        return True
    return all(_is_a(value, declared) for value in values)
