"""Where the header and the data are among the first rows of a sheet or a text file.

The columns that hold numbers or dates further down tell most: a header has words in them.
A table of words alone has a header unless its first row's cells turn up again below.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile

import polars as pl

from nearkin.cells import blank, date_like, number_like
from nearkin.files.limits import check_width
from nearkin.files.options import ReadOptions, name_key

_BLANK, _VALUE, _WORD = range(3)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|years?|days?|hours?|s|h")


@dataclass(frozen=True)
class Layout:
    names: list[str] | None
    """One for each column, perhaps empty. None if there is no header."""
    width: int
    first_data: int
    """How many rows come before the data."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Row:
    place: int
    cells: list[str]
    kinds: list[int]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class _Head:
    """The first rows that are not blank, and what the lower ones show of each column."""

    def __init__(self, grid: Sequence[list[str]]) -> None:
        self.rows = _classified(grid)
        if not self.rows:
            raise ValueError("it is empty")
        lower = self.rows[len(self.rows) // 2 :]
        widths = Counter(len(row.cells) for row in lower)
        first_width = len(self.rows[0].cells)
        self.width = max(widths, key=lambda width: (widths[width], width == first_width, width))
        columns = zip(*(row.kinds for row in lower if len(row.cells) == self.width), strict=True)
        self.typed = {
            i for i, kinds in enumerate(columns) if kinds.count(_VALUE) > kinds.count(_WORD)
        }
        self.most_filled = min(self.width, max(row.filled for row in self.rows))

    def count(self, row: _Row, kind: int) -> int:
        """How many of the row's cells in number and date columns are of this kind."""
        return sum(found == kind and i in self.typed for i, found in enumerate(row.kinds))

    def is_full(self, row: _Row) -> bool:
        """False for a title or a comment, which leaves most columns empty."""
        lacks_index_name = not row.cells[0] and row.filled == self.width - 1
        return 2 * row.filled > self.most_filled or lacks_index_name

    def is_data(self, row: _Row) -> bool:
        is_comment = row.cells[0].startswith("# ")
        has_values = self.count(row, _VALUE) > self.count(row, _WORD)
        return has_values and self.is_full(row) and len(row.cells) >= self.width and not is_comment

    def below(self, row: _Row) -> list[_Row]:
        return [other for other in self.rows if other.place > row.place]

    def recurs(self, row: _Row) -> bool:
        """Whether one of the row's words is a category of its column."""
        others = [r.cells for r in self.below(row) if r.cells != row.cells]
        for i, column in enumerate(zip(row.cells, *others, strict=False)):
            is_category = i not in self.typed and len(set(column)) <= 0.8 * len(column)
            if is_category and column[0] and column[0] in column[1:]:
                return True
        return False


def find_layout(grid: Sequence[list[str]], options: ReadOptions, delimiter: str | None) -> Layout:
    """Judge the first rows of a file, whose cells have been stripped."""
    check_width(max(map(len, grid), default=0))
    head = _Head(grid)
    header = _find_header(head, options)
    if header is None:
        first = next((row for row in head.rows if not _is_title(head, row)), head.rows[0])
        return Layout(None, head.width, first.place, _title_note(head, first))
    body, notes = head.below(header), _title_note(head, header)
    names = _fitted_names(header, body, head.width, delimiter)
    if len(body) > 1 and _is_units(head, body[0]):
        notes += (f"left out row {body[0].place + 1}, which holds units",)
        return Layout(names, len(names), body[0].place + 1, notes)
    return Layout(names, len(names), header.place + 1, notes)


def _classified(grid: Sequence[list[str]]) -> list[_Row]:
    cells = pl.Series([cell for row in grid for cell in row], dtype=pl.String)
    spellings = cells.unique()
    is_value = number_like(spellings) | date_like(spellings)
    kind = pl.when(blank(spellings)).then(_BLANK).when(is_value).then(_VALUE).otherwise(_WORD)
    kinds = cells.replace_strict(spellings, pl.select(kind).to_series()).to_list()
    bounds = pairwise(accumulate(map(len, grid), initial=0))
    return [
        _Row(place, row, kinds[start:end])
        for place, (row, (start, end)) in enumerate(zip(grid, bounds, strict=True))
        if any(row)
    ]


def _find_header(head: _Head, options: ReadOptions) -> _Row | None:
    if options.header is False:
        return None
    if options.header is not None and options.header is not True:
        for row in head.rows:
            if row.place + 1 == options.header:
                return row
        raise ValueError(f"--header names row {options.header}, which is blank or too far down")
    known = {name_key(name) for name in (*options.columns, *options.text) if isinstance(name, str)}

    def matches(row: _Row) -> int:
        return len(known.intersection(map(name_key, row.cells))) if known else 0

    def merit(row: _Row) -> tuple[int, bool, int]:
        is_comment = row.cells[0].startswith("#")
        return (
            matches(row),
            len(row.cells) == head.width and not is_comment,
            len({*row.cells} - {""}),
        )

    above_data = takewhile(lambda row: not head.is_data(row), head.rows)
    worded = [row for row in above_data if head.is_full(row) and head.count(row, _WORD)]
    best = max(worded, key=merit, default=None)
    if best is not None and (matches(best) or not _is_spoilt_data(head, best)):
        return best
    full = [row for row in head.rows if head.is_full(row)] or head.rows
    first = next((row for row in full if not _is_title(head, row)), full[0])
    is_named = matches(first) > head.count(first, _VALUE) or matches(first) == first.filled
    return first if options.header or is_named or _looks_named(head, first, options) else None


def _is_spoilt_data(head: _Head, row: _Row) -> bool:
    """A row of data with a stray word among its numbers."""
    is_comment = row.cells[0].startswith("#") and len(row.cells) != head.width
    return is_comment or (head.count(row, _VALUE) > 0 and head.recurs(row))


def _looks_named(head: _Head, row: _Row, options: ReadOptions) -> bool:
    """Judge a first row that has no telling words: one of text alone, or 0,1,2 or 2019,2020."""
    if head.recurs(row):
        return False
    numbers = [cell for cell, kind in zip(row.cells, row.kinds, strict=True) if kind == _VALUE]
    if not head.typed or not numbers:
        return not options.columns and not (head.typed and _WORD not in row.kinds)
    if not head.below(row) or not all(re.fullmatch("[0-9]{1,9}", cell) for cell in numbers):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(numbers)}
    if head.count(row, _WORD):
        return 0 not in steps and not options.columns
    is_series = len(steps) == 1 and steps != {0}
    has_fractions = any(re.search("[0-9][.,][0-9]", cell) for cell in head.rows[-1].cells)
    is_long = len(numbers) > 4 and numbers[:2] == ["0", "1"]
    is_years = all(re.fullmatch("(19|20)[0-9]{2}", cell) for cell in numbers)
    is_counted = numbers[0] == "0" or len(numbers) > 2
    return is_series and (is_long or is_years or (has_fractions and is_counted))


def _is_title(head: _Head, row: _Row) -> bool:
    if row.cells[0].startswith("#") and (len(row.cells) != head.width or not head.is_full(row)):
        return True
    is_lone_word = row.filled == 1 and row.kinds[0] == _WORD and not head.recurs(row)
    return is_lone_word and not head.is_full(row)


def _title_note(head: _Head, first: _Row) -> tuple[str, ...]:
    count = sum(row.place < first.place for row in head.rows)
    lines = "1 line" if count == 1 else f"{count} lines"
    return (f"left out {lines} of titles above row {first.place + 1}",) if count else ()


def _is_units(head: _Head, row: _Row) -> bool:
    words = {i: row.cells[i] for i, kind in enumerate(row.kinds) if kind == _WORD}
    if not words or _VALUE in row.kinds or not head.typed.issuperset(words):
        return False
    others = [f"1 {word}" for word in words.values() if not _BRACKETED.fullmatch(word)]
    return number_like(pl.Series(others, dtype=pl.String)).all()


def _fitted_names(header: _Row, body: list[_Row], width: int, delimiter: str | None) -> list[str]:
    """The header's cells, made as many as the data's where the difference is harmless."""
    names = [header.cells[0].removeprefix("# "), *header.cells[1:]]
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]
    rows = [row.cells for row in body if len(row.cells) == width]
    if len(names) >= width:
        return names if any(names[width:]) else names[:width]
    if 2 * len(rows) > len(body) and not any(any(row[len(names) :]) for row in rows):
        return names + [""] * (width - len(names))  # a delimiter ends each row
    has_row_names = len({row[0] for row in rows}) == len(body) > 1 and delimiter in (" ", "\t")
    return ["", *names] if has_row_names and len(names) == width - 1 else names  # as R writes
