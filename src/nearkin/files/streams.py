"""Bytes a chunk at a time, so that a pipe reads like a file and can be looked into first.

A step that has nothing to change hands on the very chunk that it got, to save copying it.
"""

import io
from collections.abc import Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING

import polars as pl

from nearkin.files.limits import MAX_LINE_BYTES

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

type Chunks = Iterator[bytes]

CHUNK_BYTES = BLOCK_BYTES = 1 << 22


class ChunkStream(io.RawIOBase):
    """Chunks as a file, to be read by the byte, the line or the block of lines."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = filter(None, chunks)
        self._chunk, self._place = b"", 0
        self.bytes_read = 0  # as a file

    def _take(self, most: int, end: bytes | None = None) -> memoryview:
        """Some more of one chunk, not past the next `end`. Empty after the last chunk."""
        if self._place == len(self._chunk):
            self._chunk, self._place = next(self._chunks, b""), 0
        start, stop = self._place, min(self._place + most, len(self._chunk))
        self._place = (end and self._chunk.find(end, start, stop) + 1) or stop
        return memoryview(self._chunk)[start : self._place]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        room = memoryview(buffer)
        piece = self._take(len(room))
        room[: len(piece)] = piece
        self.bytes_read += len(piece)
        return len(piece)

    def read_line(self) -> bytes:
        line = b""
        while not line.endswith(b"\n") and (piece := self._take(MAX_LINE_BYTES, b"\n")):
            line += piece
            if len(line) > MAX_LINE_BYTES:
                raise ValueError(f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
        return line

    def text_lines(self) -> Iterator[str]:
        return map(bytes.decode, iter(self.read_line, b""))

    def read_block(self, heading: bytes = b"") -> bytes:
        """The next megabytes in whole lines, each with its \\n, under `heading`. Or nothing."""
        lines = self._take(BLOCK_BYTES)
        if not lines:
            return b""
        rest = b"" if lines[-1] == ord("\n") else self.read_line().removesuffix(b"\n") + b"\n"
        return b"".join([heading, lines, rest])

    def put_back(self, content: bytes) -> None:
        """Have `content` read next."""
        if self._chunk.endswith(content, 0, self._place):
            self._place -= len(content)
        else:
            self._chunk, self._place = content + self._chunk[self._place :], 0


def as_chunks(stream: IO[bytes]) -> Chunks:
    return iter(lambda: stream.read(CHUNK_BYTES), b"")


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The first chunk, and all the chunks again."""
    first = next(chunks, b"")
    return first, chain([first], chunks)


def split_lines(block: bytes) -> pl.Series:
    lines: pl.Series = pl.Series([block.decode().removesuffix("\n")]).str.split("\n")[0]
    return lines
