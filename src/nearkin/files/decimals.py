"""A shortcut for text files: Polars parses the columns of plain decimals as it splits the lines.

It is a bet on the first rows. The text of those columns is gone, so where a later row loses the
bet, the file is read again without the shortcut.
"""

import re

from nearkin.files.grid import column_names
from nearkin.files.layout import Layout
from nearkin.files.options import ReadOptions

_SAMPLE_ROWS = 32
_DECIMAL = re.compile(r"(-?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?)?")
# Not 1.234, whose point may be a thousands separator.
_FRACTION = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)[0-9]*\.[0-9]+")


class ShortcutFailed(Exception):
    """The file is not as plain as its first rows."""


def decimal_places(rows: list[list[str]], layout: Layout, options: ReadOptions) -> list[int]:
    """The columns that start with plain decimals, and whose text nobody has asked for."""
    if options.keep_text or options.decimal == "," or "%" in (options.date_format or ""):
        return []
    sample = [row for row in rows[:_SAMPLE_ROWS] if len(row) == layout.width]
    columns = list(zip(*sample, strict=True))
    if not columns or not all(map(any, columns)):  # a blank one may go, and shift the others
        return []
    names = column_names(layout, options, left_out=())
    text = options.text_columns(list(names.values()))
    return [
        place
        for place, cells in enumerate(columns)
        if names[place] not in text
        and any(map(_FRACTION.fullmatch, cells))
        and all(map(_DECIMAL.fullmatch, cells))
    ]
