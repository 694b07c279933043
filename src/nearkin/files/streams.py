"""Bytes a chunk at a time, so that a pipe reads like a file and can be looked into first.

A step that has nothing to change hands on the very chunk that it got, to save copying it.
"""

import io
from collections.abc import Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING, TypeAlias

import polars as pl

from nearkin.files.limits import MAX_LINE_BYTES

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

Chunks: TypeAlias = Iterator[bytes]

CHUNK_BYTES = BLOCK_BYTES = 1 << 22


class ChunkStream(io.RawIOBase):
    """Chunks as a file, to be read by the byte, the line or the block of lines."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = filter(None, chunks)
        self._current, self._size = io.BytesIO(), 0
        self.bytes_read = 0  # as a file

    def _unread(self) -> io.BytesIO:
        if self._current.tell() == self._size:
            chunk = next(self._chunks, b"")
            self._current, self._size = io.BytesIO(chunk), len(chunk)
        return self._current

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        size = self._unread().readinto(buffer)
        self.bytes_read += size
        return size

    def read_line(self) -> bytes:
        line = b""
        while not line.endswith(b"\n") and (piece := self._unread().readline()):
            line += piece
            if len(line) > MAX_LINE_BYTES:
                raise ValueError(f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
        return line

    def read_block(self) -> bytes:
        """The next few megabytes, in whole lines."""
        return self._unread().read(BLOCK_BYTES) + self.read_line()

    def put_back(self, content: bytes) -> None:
        """Have `content` read next."""
        self._chunks = filter(None, chain([content, self._current.read()], self._chunks))


def as_chunks(stream: IO[bytes]) -> Chunks:
    return iter(lambda: stream.read(CHUNK_BYTES), b"")


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The first chunk, and all the chunks again."""
    first = next(chunks, b"")
    return first, chain([first], chunks)


def split_lines(block: bytes) -> pl.Series:
    lines: pl.Series = pl.Series([block.removesuffix(b"\n").decode()]).str.split("\n")[0]
    return lines
