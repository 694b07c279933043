"""Text in any encoding, as UTF-8. chardet names the encoding."""

import codecs
import io
import re
from itertools import chain, islice

from nearkin.files.streams import Chunks

# With more to choose from, chardet mistakes these for others, so the others need --encoding.
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "gb18030", "cp932")
_SAMPLE_LINES = 1000
_BETWEEN_WORDS = re.compile(rb"[\t-/:-?]")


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
        # ASCII reads alike in them all, and the first accent may be a million rows down.
        if decoder is None and (encoding or not chunk.isascii() or b"\0" in chunk):
            encoding = encoding or _find_encoding(chunk)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            yield decoder.decode(chunk, final=not chunk).encode() if decoder else chunk
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 20]
            raise ValueError(
                f"it is not {encoding} text near {near!r}; name its encoding with --encoding"
            ) from None


def _find_encoding(chunk: bytes) -> str:
    import chardet

    found = chardet.detect(_as_prose(chunk), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise ValueError("it is not a table in a known format; if it is text, give --encoding")
    return found


def _as_prose(chunk: bytes) -> bytes:
    """chardet is trained on prose, and a table's digits and repeats mislead it.

    So it is shown each word that is not ASCII once, in a sentence. UTF-16 is shown as it is.
    """
    if b"\0" in chunk:
        return chunk
    lines = (line for line in io.BytesIO(chunk) if not line.isascii())
    words = dict.fromkeys(_BETWEEN_WORDS.split(b"".join(islice(lines, _SAMPLE_LINES))))
    return b"in a table, " + b" ".join(word for word in words if not word.isascii())
