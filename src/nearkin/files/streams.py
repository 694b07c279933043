"""Bytes in: opened, unpacked and decoded a chunk at a time, so that a pipe reads like a file."""

import codecs
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias

import polars as pl

from nearkin.files.limits import MAX_LINE_BYTES, check_unpacking

if TYPE_CHECKING:
    from _typeshed import SupportsRead, WriteableBuffer

Chunks: TypeAlias = Iterator[bytes]

CHUNK_BYTES = 1 << 18
BLOCK_BYTES = 1 << 23
ZIP_MAGIC = b"PK\x03\x04"
# Any further code page makes chardet wrong about these, so the others need --encoding.
_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030", "cp932")
_NON_ASCII_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][@-\xff]*")


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = filter(None, chunks)
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)


def as_stream(chunks: Chunks) -> IO[bytes]:
    return io.BufferedReader(_ChunkReader(chunks))


def as_chunks(stream: "SupportsRead[bytes]") -> Chunks:
    return iter(lambda: stream.read(CHUNK_BYTES), b"")


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The first chunk, and all the chunks again."""
    first = next(chunks, b"")
    return first, chain([first], chunks)


def open_chunks(path: Path | None, cleanup: ExitStack) -> Chunks:
    """The bytes of a file, or of standard input if there is no path."""
    return as_chunks(cleanup.enter_context(path.open("rb")) if path else sys.stdin.buffer)


def unpacked(chunks: Chunks, limited: bool) -> Chunks:
    """The chunks decompressed, if they are compressed. `limited` refuses runaway growth."""
    packed_bytes = unpacked_bytes = 0

    def counted(chunk: bytes) -> bytes:
        nonlocal packed_bytes
        packed_bytes += len(chunk)
        return chunk

    start, chunks = peek(chunks)
    try:
        stream = _decompressor(start, as_stream(map(counted, chunks)))
        for chunk in chunks if stream is None else as_chunks(stream):
            unpacked_bytes += len(chunk)
            if limited and stream is not None:
                check_unpacking(packed_bytes, unpacked_bytes)
            yield chunk
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise ValueError(f"it is damaged or cut short ({error})") from None


def _decompressor(start: bytes, stream: IO[bytes]) -> "SupportsRead[bytes] | None":
    if start.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.open(stream)
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        import bz2

        return bz2.open(stream)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.open(stream)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return _ZstdReader(stream)
    if start.startswith(ZIP_MAGIC):
        return _zip_member(stream.read())
    return None


class _ZstdReader:
    """Keeps Zstandard's import, and its error type, out of every other read."""

    def __init__(self, stream: IO[bytes]) -> None:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        self._file, self._error = zstd.ZstdFile(stream), zstd.ZstdError

    def read(self, size: int = -1, /) -> bytes:
        try:
            return self._file.read(size)
        except self._error as error:
            raise OSError(error) from None


def _zip_member(content: bytes) -> IO[bytes]:
    """The one file in a ZIP archive. A workbook, which is a ZIP archive too, is left packed."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_unpacking(len(content), sum(member.file_size for member in archive.infolist()))
    names = [name for name in archive.namelist() if not name.startswith(("__MACOSX/", "."))]
    if "[Content_Types].xml" in names or "mimetype" in names:
        return io.BytesIO(content)
    files = [name for name in names if not name.endswith(("/", ".DS_Store"))]
    if len(files) != 1:
        raise ValueError(f"the archive holds {len(files)} files; unpack it and name one")
    try:
        return archive.open(files[0])
    except RuntimeError as error:  # a password, or an unknown method
        raise ValueError(f"{error}; unpack it yourself") from None


def as_utf8(chunks: Chunks, encoding: str | None) -> Chunks:
    """The same text in UTF-8, with no byte-order mark and with \\n for every line end."""
    chunks = _recoded(chunks, encoding)
    held = b""
    for chunk in chain([next(chunks).removeprefix(codecs.BOM_UTF8)], chunks):
        if held or b"\r" in chunk:
            chunk = held + chunk
            held = b"\r" if chunk.endswith(b"\r") else b""  # its \n may be in the next chunk
            chunk = chunk.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk


def _recoded(chunks: Chunks, encoding: str | None) -> Chunks:
    decoder = None
    for chunk in chain(chunks, [b""]):
        # ASCII says nothing about the encoding, and the first accent may be a million rows down.
        if decoder is None and (encoding or not chunk.isascii() or b"\0" in chunk):
            encoding = encoding or _detect_encoding(chunk)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            yield decoder.decode(chunk, final=not chunk).encode() if decoder else chunk
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 20]
            raise ValueError(
                f"it is not {encoding} text near {near!r}; name its encoding with --encoding"
            ) from None


def _detect_encoding(chunk: bytes) -> str:
    with suppress(UnicodeDecodeError):
        codecs.utf_8_decode(chunk)  # spares the usual file the loading of chardet's models
        if chunk.count(0) < len(chunk) / 8:  # else it is UTF-16 with no mark
            return "utf-8"
    import chardet

    if b"\0" not in chunk:
        # chardet judges prose, and the digits and repeats of a table mislead it.
        chunk = b" ".join(dict.fromkeys(_NON_ASCII_WORD.findall(chunk))) + b"\n"
    found = chardet.detect(chunk, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise ValueError("it is not a table in a known format; if it is text, give --encoding")
    # No Western word has four accents in a row: these are the letters of another alphabet.
    if codecs.lookup(found).name == "cp1252" and re.search(rb"[\xc0-\xff]{4}", chunk):
        raise ValueError("its encoding is unclear; name it with --encoding, such as cp1251")
    return found


def read_line(stream: IO[bytes]) -> bytes:
    line = stream.readline(MAX_LINE_BYTES)
    if len(line) == MAX_LINE_BYTES:
        raise ValueError(f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
    return line


def split_lines(block: bytes) -> pl.Series:
    lines: pl.Series = pl.Series([block.removesuffix(b"\n").decode()]).str.split("\n")[0]
    return lines


def read_block(stream: IO[bytes]) -> bytes:
    """The next few megabytes, in whole lines."""
    return stream.read(BLOCK_BYTES) + read_line(stream)
