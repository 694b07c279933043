"""Text that a terminal shows and does not obey. It is light, so that errors come at once."""

import re

# Control codes, line breaks, marks that reorder or hide text, and halves of surrogate pairs.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def printable(value: object) -> str:
    """Any value on one line, with control codes spelled out as in Python."""
    return _UNSAFE.sub(lambda code: ascii(code[0])[1:-1], str(value))
