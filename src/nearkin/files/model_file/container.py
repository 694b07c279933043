"""The bytes of a model file: a JSON document, then raw arrays that can be mapped into memory.

    magic (8 bytes) | format (4) | checksum of the JSON (4) | its length (8) | JSON | arrays

Numbers are little-endian, and each array starts at a multiple of 64 bytes. The JSON lists each
array's type, shape, place and checksums.
"""

import json
import math
import mmap
import os
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from zlib_ng.zlib_ng import crc32

from nearkin.arrays import Array
from nearkin.threads import run_all

FORMAT_VERSION = 1
type Json = Any

#: The types whose bytes mean the same on every processor, and hold no pointers.
PORTABLE_DTYPE = re.compile(r"\|b1|\|[iu]1|<[iuf][248]|<c16|<U\d+|\|S\d+|<[mM]8(\[\w+\])?")

# As in PNG, the first byte is not ASCII and the last ones show a change of line endings.
_MAGIC = b"\x89NKN\r\n\x1a\n"
_PREAMBLE = struct.Struct("<8sIIQ")
_ALIGNMENT = 64
_CHECKED_AT_ONCE = 1 << 23
#: A smaller file is read whole, and is then safe from being overwritten in place.
_MAPPED_FROM = 1 << 24


class NotReadable(ValueError):
    """The file is whole, perhaps, but it is not a model that this version knows."""


def write_container(file: BinaryIO, document: Json, arrays: Sequence[Array]) -> None:
    contents = [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data for array in arrays]
    entries, offset = [], 0
    for array, content in zip(arrays, contents, strict=True):
        layout = {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}
        entries.append({**layout, "crc32": _checksums(content)})
        offset += _aligned(len(content))
    header = json.dumps({"model": document, "arrays": entries}, allow_nan=False).encode()
    header = header.ljust(_aligned(_PREAMBLE.size + len(header)) - _PREAMBLE.size)
    file.write(_PREAMBLE.pack(_MAGIC, FORMAT_VERSION, crc32(header), len(header)) + header)
    for content in contents:
        file.write(content)
        file.write(bytes(_aligned(len(content)) - len(content)))


def read_container(path: Path) -> tuple[Json, list[Array]]:
    """The document and its read-only arrays, with every checksum verified."""
    with path.open("rb") as file:
        preamble = file.read(_PREAMBLE.size)
        if not preamble.startswith(_MAGIC):
            raise NotReadable("is not a nearkin model; make one with `nearkin train` or `save`")
        if len(preamble) < _PREAMBLE.size:
            raise ValueError("it is cut short")
        _, version, checksum, length = _PREAMBLE.unpack(preamble)
        if version > FORMAT_VERSION:
            raise NotReadable(
                f"has format {version}, which is newer than this nearkin's format "
                f"{FORMAT_VERSION}; upgrade nearkin"
            )
        if os.fstat(file.fileno()).st_size < _MAPPED_FROM:
            rest = memoryview(file.read())
        else:
            whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            rest = memoryview(whole)[_PREAMBLE.size :]
    header, body = rest[:length].tobytes(), rest[length:]
    if len(header) < length:
        raise ValueError("it is cut short")
    if version < 1 or crc32(header) != checksum:
        raise ValueError("its header has changed")
    parsed = json.loads(header)
    return parsed["model"], [_array(entry, body) for entry in parsed["arrays"]]


def _array(entry: Json, body: memoryview) -> Array:
    dtype, shape, offset = entry["dtype"], entry["shape"], entry["offset"]
    if not PORTABLE_DTYPE.fullmatch(dtype) or min([offset, *shape]) < 0 or offset % _ALIGNMENT:
        raise ValueError("an array has an impossible type, shape or place")
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if offset + _aligned(size) > len(body):
        raise ValueError("it is cut short")
    content = body[offset : offset + size]
    if _checksums(content) != entry["crc32"]:
        raise ValueError("an array has changed")
    array: Array = np.frombuffer(content, dtype).reshape(shape)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _checksums(content: memoryview) -> list[int]:
    starts = range(0, len(content), _CHECKED_AT_ONCE)
    return run_all(lambda at: crc32(content[at : at + _CHECKED_AT_ONCE]), starts, None)


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT
