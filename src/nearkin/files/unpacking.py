"""Compressed input: gzip, bzip2, xz and Zstandard through xopen, and a ZIP archive of one file."""

import io
import zipfile
from collections import deque
from itertools import chain
from typing import IO

from xopen import xopen

from nearkin.files.limits import MAX_UNPACKING_RATIO, check_unpacking
from nearkin.files.streams import Chunks, ChunkStream, as_chunks

ZIP_MAGIC = b"PK\x03\x04"
_READ_AHEAD = 1 << 20  # a decompressor may have taken so many bytes and not yet unpacked them


def unpacked(chunks: Chunks, limited: bool) -> Chunks:
    """The chunks decompressed, if they are compressed. `limited` refuses runaway growth."""
    start = next(chunks)
    source = ChunkStream(chain([start], chunks))
    packed = io.BufferedReader(source)
    try:
        is_zip = start.startswith(ZIP_MAGIC)
        stream = _zip_member(packed.read()) if is_zip else xopen(packed, "rb", threads=0)
        if stream is packed:
            yield from chain([start], chunks)
        else:
            yield from _within_limit(as_chunks(stream), source) if limited else as_chunks(stream)
    except ValueError, MemoryError:
        raise
    except Exception as error:  # each decompressor has error types of its own
        raise ValueError(f"it is damaged, locked or cut short ({error})") from None


def _within_limit(chunks: Chunks, source: ChunkStream) -> Chunks:
    """What may yet be refused is held back, since as a table it would take ten times the room."""
    held, size = deque[bytes](), 0
    for chunk in chunks:
        held.append(chunk)
        size += len(chunk)
        check_unpacking(source.bytes_read, size)
        while held and size <= MAX_UNPACKING_RATIO * (source.bytes_read - _READ_AHEAD):
            yield held.popleft()
    yield from held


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
    return archive.open(files[0])
