"""Values to JSON and arrays, and back.

None, flags, finite numbers, strings and lists are themselves. Anything else is an object with one
key that names its kind, such as {"tuple": [1, 2]} or {"array": 0}. Reading can build only the kinds
below and the dataclasses that the caller lists, so a file cannot name code to run.
"""

import dataclasses
import datetime
import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from nearkin.arrays import Array
from nearkin.features import Role
from nearkin.files.model_file.container import PORTABLE_DTYPE, Json
from nearkin.files.model_file.declared import check_types, field_types

# Kind -> the type, the way to JSON and the way back. A subclass comes before its base.
_SCALARS: dict[str, tuple[type, Callable[[Any], Json], Callable[[Json], object]]] = {
    "role": (Role, str, Role),
    "float": (float, lambda number: str(float(number)), float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: datetime.timedelta(*parts),
    ),
}
_PLAIN_TYPES = frozenset({type(None), bool, int, str})


class Packer:
    """Turns values into JSON, and collects their arrays."""

    def __init__(self, records: Iterable[type]) -> None:
        self.arrays: list[Array] = []
        self._records = frozenset(records)

    def pack(self, value: Any) -> Json:
        kind = type(value)
        if kind in _PLAIN_TYPES or (kind is float and math.isfinite(value)):
            return value
        if kind in self._records:
            names = [field.name for field in dataclasses.fields(value) if field.init]
            return {kind.__name__: {name: self.pack(getattr(value, name)) for name in names}}
        for name, (base, to_json, _) in _SCALARS.items():
            if isinstance(value, base):
                return {name: to_json(value)}
        if isinstance(value, tuple):
            return {"tuple": self._each(value)}
        if isinstance(value, list | range):
            return self._each(value)
        if isinstance(value, Mapping):
            return {"dict": [self._each(pair) for pair in value.items()]}
        if isinstance(value, np.generic):
            return {"scalar": self._array(np.asarray(value))}
        if hasattr(value, "__array__"):
            return self._array(np.asarray(value))
        raise ValueError(
            f"The model holds a {kind.__name__}, and a model file holds only numbers, text, dates "
            "and arrays. Use those for labels and settings, or pickle the model."
        )

    def _each(self, values: Sequence[Any]) -> list[Json]:
        plain = _PLAIN_TYPES.issuperset(map(type, values))
        return list(values if plain else map(self.pack, values))

    def _array(self, array: Array) -> Json:
        if array.dtype.kind in "OT":
            return {"objects": [array.shape, self._each(array.ravel().tolist())]}
        array = array.astype(array.dtype.newbyteorder("<"), copy=False)
        if not PORTABLE_DTYPE.fullmatch(array.dtype.str):
            raise ValueError(f"A model file cannot hold an array of {array.dtype}. Convert it.")
        self.arrays.append(array)
        return {"array": len(self.arrays) - 1}


class Unpacker:
    """Fields must have their declared types, except in the records that are `self_checking`.

    Those hold no other record, since one that can be called would pass for the user's function.
    """

    def __init__(
        self, records: Iterable[type], self_checking: Container[type], arrays: Sequence[Array]
    ) -> None:
        self._records = {record.__name__: record for record in records}
        self._self_checking = self_checking
        self._arrays = dict(enumerate(arrays))

    def unpack(self, node: Json) -> Any:
        if isinstance(node, list):
            plain = _PLAIN_TYPES.issuperset(map(type, node))
            return node if plain else list(map(self.unpack, node))
        if not isinstance(node, dict):
            return node
        ((kind, body),) = node.items()
        match kind:
            case "tuple":
                return tuple(self.unpack(body))
            case "dict":
                return dict(self.unpack(body))
            case "array":
                return self._arrays[body]
            case "scalar":
                return self.unpack(body)[()]
            case "objects":
                return np.fromiter(self.unpack(body[1]), object).reshape(body[0])
        if kind in _SCALARS:
            return _SCALARS[kind][2](body)
        if kind not in self._records:
            raise ValueError(f"it holds something of the unknown kind {kind!r}")
        record = self._records[kind]
        if record in self._self_checking:
            bare = Unpacker((), (), list(self._arrays.values()))
            return record(**{name: bare.unpack(body[name]) for name in body})
        fields = {name: self.unpack(body[name]) for name in body}
        check_types(kind, fields, field_types(record))
        return record(**fields)
