"""Compressed input: gzip, bzip2, xz and Zstandard through xopen, and a ZIP archive of one file."""

import io
import zipfile
from itertools import chain
from typing import IO

from xopen import xopen

from nearkin.files.limits import check_unpacking
from nearkin.files.streams import Chunks, ChunkStream, as_chunks

ZIP_MAGIC = b"PK\x03\x04"


def unpacked(chunks: Chunks, limited: bool) -> Chunks:
    """The chunks decompressed, if they are compressed. `limited` refuses runaway growth."""
    packed_bytes = unpacked_bytes = 0

    def counted(chunk: bytes) -> bytes:
        nonlocal packed_bytes
        packed_bytes += len(chunk)
        return chunk

    start = next(chunks)
    packed = io.BufferedReader(ChunkStream(map(counted, chain([start], chunks))))
    try:
        is_zip = start.startswith(ZIP_MAGIC)
        stream = _zip_member(packed.read()) if is_zip else xopen(packed, "rb", threads=0)
        if stream is packed:
            yield from chain([start], chunks)
            return
        for chunk in as_chunks(stream):
            unpacked_bytes += len(chunk)
            if limited:
                check_unpacking(packed_bytes, unpacked_bytes)
            yield chunk
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # each decompressor has error types of its own
        raise ValueError(f"it is damaged, locked or cut short ({error})") from None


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
