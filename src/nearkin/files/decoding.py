"""Text in any encoding, as UTF-8.

chardet names the encoding. Where it has two readings, the user is asked. Bytes cannot prove a code
page, so one that is taken is reported with a cell to check it by.
"""

import codecs
import io
import re
from collections.abc import Callable
from itertools import chain, islice

from nearkin.files.streams import Chunks

_UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be")
_TAKEN = (*_UNICODE, "cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949")
# A few Western words can pass for these, so they are only suggested.
_SUGGESTED = ("cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "big5")
_HEAD_START = {"cp1252": 2}  # by far the most common, and tied with cp1250 on many words
_CLEAR_LEAD = 1.5
_SAMPLE_LINES = 1000


def as_utf8(chunks: Chunks, encoding: str | None, note: Callable[[str], None]) -> Chunks:
    """The same text in UTF-8, with no byte-order mark and with \\n for every line end."""
    chunks = _recoded(chunks, encoding, note)
    held = b""
    for chunk in chain([next(chunks).removeprefix(codecs.BOM_UTF8)], chunks):
        if held or b"\r" in chunk:
            chunk = held + chunk
            held = b"\r" if chunk.endswith(b"\r") else b""  # its \n may be in the next chunk
            chunk = chunk.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk


def _recoded(chunks: Chunks, encoding: str | None, note: Callable[[str], None]) -> Chunks:
    decoder = None
    for chunk in chain(chunks, [b""]):
        # ASCII reads alike in them all, and the first accent may be a million rows down.
        if decoder is None and (encoding or not chunk.isascii() or b"\0" in chunk):
            encoding = encoding or _find_encoding(chunk, note)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            yield decoder.decode(chunk, final=not chunk).encode() if decoder else chunk
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 20]
            raise ValueError(
                f"it is not {encoding} text near {near!r}; name its encoding with --encoding"
            ) from None


def _find_encoding(chunk: bytes, note: Callable[[str], None]) -> str:
    sample = chunk if b"\0" in chunk else _telling_cells(chunk)
    likely = _likely_encodings(sample)
    if not likely:
        raise ValueError("it is not a table in a known format; if it is text, give --encoding")
    if likely[0] in _UNICODE:
        return likely[0]
    readings = (sample.decode(name, "replace").split(",") for name in likely)
    cells = max(zip(*readings, strict=False), key=lambda cells: len(set(cells)))
    taken = next((name for name in _TAKEN if name in likely), None)
    if taken is None or len(set(cells)) > 1:
        choices = map("--encoding {} if it says {!r:.60}".format, likely[:3], cells, strict=False)
        raise ValueError(
            f"its encoding is in doubt; save it as UTF-8, or give {', '.join(choices)}"
        )
    note(f"read it as {taken}, as in {cells[0]!r:.60}; if that is wrong, give --encoding")
    return taken


def _likely_encodings(sample: bytes) -> list[str]:
    """The best, and those close behind it."""
    import chardet

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_TAKEN + _SUGGESTED, compat_names=False
    )
    scores = {
        name: guess["confidence"] * _HEAD_START.get(name, 1)
        for guess in guesses
        if (name := guess["encoding"])
    }
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [name for name in ranked if scores[name] * _CLEAR_LEAD >= scores[ranked[0]]]


def _telling_cells(chunk: bytes) -> bytes:
    """Each cell that is not ASCII, once: a table's digits and repeats would mislead chardet."""
    lines = (line for line in io.BytesIO(chunk) if not line.isascii())
    text = b"".join(islice(lines, _SAMPLE_LINES))
    cells = (cell for cell in dict.fromkeys(re.split(rb'[\t\n\r,;"]', text)) if not cell.isascii())
    # The chunk may end inside a character, which chardet forgives only at the end.
    return b",".join(cells) + b"," * text[-1:].isascii()
