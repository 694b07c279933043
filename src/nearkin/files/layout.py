"""Where the header and the data are among the first rows of a sheet or a text file.

The columns that hold numbers or dates further down tell most: a header has words in them.
A table of words alone has a header unless its first row's cells turn up again below.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, takewhile

import polars as pl

from nearkin.cells import blank, date_like, number_like
from nearkin.files.limits import check_width
from nearkin.files.options import ReadOptions, name_key

HEAD_ROWS = 200
_BLANK, _VALUE, _WORD = range(3)
_AMPLE_ROWS = 20
_MOST_TITLES = 5
_PLAIN_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_OTHER_UNITS = re.compile(r"\(.*\)|\[.*\]|years?|days?|hours?|s|h")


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
        return len(self.cells) - self.cells.count("")


class _Head:
    """The first rows that are not blank, and what the lower ones show of each column."""

    def __init__(self, grid: Sequence[list[str]], prose_rows: int) -> None:
        self.rows, self.prose_rows = _classified(grid), prose_rows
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

    def stands_apart(self, row: _Row) -> bool:
        """Whether a blank row follows, as one often does a title."""
        return any(other.place > row.place + 1 for other in self.below(row)[:1])

    def below(self, row: _Row) -> list[_Row]:
        return [other for other in self.rows if other.place > row.place]

    def familiarity(self, row: _Row) -> int:
        """Over the columns of categories, how many more of the row's cells recur than do not."""
        others = [other.cells for other in self.below(row) if other.cells != row.cells]
        votes = 0
        for i, (cell, *rest) in enumerate(zip(row.cells, *others, strict=False)):
            if cell and i not in self.typed and len({cell, *rest}) <= 0.8 * (len(rest) + 1):
                votes += 1 if cell in rest else -1
        return votes


def find_layout(
    grid: Sequence[list[str]],
    options: ReadOptions,
    delimiter: str | None = None,
    prose_rows: int = 0,
) -> Layout:
    """Judge the first rows of a file, stripped. So many at the top are punctuated as prose."""
    check_width(max(map(len, grid), default=0))
    head = _Head(grid, prose_rows)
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
    cells = pl.Series(list(chain.from_iterable(grid)), dtype=pl.String)
    spellings = cells.filter(cells.cast(pl.Float64, strict=False).is_nan().fill_null(True)).unique()
    is_value = number_like(spellings) | date_like(spellings)
    kind = pl.when(blank(spellings)).then(_BLANK).when(is_value).then(_VALUE).otherwise(_WORD)
    found = dict(zip(spellings, pl.select(kind).to_series(), strict=True))
    return [
        _Row(place, row, [found.get(cell, _VALUE) for cell in row])
        for place, row in enumerate(grid)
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

    def merit(row: _Row) -> tuple[int, ...]:
        fits = len(row.cells) == head.width and not row.cells[0].startswith("#")
        names = len({*row.cells[1:]} - {""})
        return matches(row), fits, not head.count(row, _VALUE), names, not head.stands_apart(row)

    above_data = takewhile(lambda row: not head.is_data(row), head.rows)
    worded = [row for row in above_data if head.is_full(row) and head.count(row, _WORD)]
    best = max(worded, key=merit, default=None)
    if best is not None and (matches(best) or not _only_seems_named(head, best)):
        return best
    full = [row for row in head.rows if head.is_full(row)] or head.rows
    first = next((row for row in full if not _is_title(head, row)), full[0])
    if not matches(first):  # it may be a title that nothing else gives away
        first = next((row for row in full[:_MOST_TITLES] if matches(row) == row.filled > 1), first)
    is_named = matches(first) > head.count(first, _VALUE) or matches(first) == first.filled
    return first if options.header or is_named or _looks_named(head, first, options) else None


def _only_seems_named(head: _Head, row: _Row) -> bool:
    """A comment, or a row of data with a stray word among its numbers."""
    is_comment = row.cells[0].startswith("#") and len(_names(row, head.width)) != head.width
    return is_comment or (head.count(row, _VALUE) > 0 and head.familiarity(row) > 0)


def _looks_named(head: _Head, row: _Row, options: ReadOptions) -> bool:
    """Judge a first row that has no telling words: one of text alone, or of numbers as names."""
    if head.familiarity(row) > 0:
        return False
    if options.columns:  # none of which it names, so only strong evidence will do
        return not head.typed and len(head.rows) > _AMPLE_ROWS and head.familiarity(row) < 0
    if not head.typed or _VALUE not in row.kinds:
        return not head.count(row, _BLANK)
    numbers = [cell for cell, kind in zip(row.cells, row.kinds, strict=True) if kind == _VALUE]
    if not head.below(row) or not all(_PLAIN_NUMBER.fullmatch(cell) for cell in numbers):
        return False
    return _is_axis(head, row, [float(cell) for cell in numbers])


def _is_axis(head: _Head, row: _Row, numbers: list[float]) -> bool:
    """Whether a row's numbers are names: positions from 0, years, or points along a spectrum."""
    steps = {right - left for left, right in pairwise(numbers)}
    if all(step > 0 for step in steps) or all(step < 0 for step in steps):
        is_long = len(numbers) > 4 or (len(numbers) > 2 and len(steps) == 1)
        if head.count(row, _WORD) or (is_long and head.familiarity(row) < 0):
            return True
    if steps != {1}:
        return False
    has_fractions = any(re.search("[0-9][.,][0-9]", cell) for cell in head.rows[-1].cells)
    return 1900 <= numbers[0] < 2100 or (numbers[0] == 0 and (has_fractions or len(numbers) > 4))


def _is_title(head: _Head, row: _Row) -> bool:
    if row.cells[0].startswith("#") and (len(row.cells) != head.width or not head.is_full(row)):
        return True
    if len(row.cells) < head.width - 1 and row.kinds[0] == _WORD and head.stands_apart(row):
        return True
    is_lone_word = row.filled == 1 and row.kinds[0] == _WORD and head.familiarity(row) <= 0
    return (is_lone_word and not head.is_full(row)) or _is_split_title(head, row)


def _is_split_title(head: _Head, row: _Row) -> bool:
    """Above a table of words, a title with a comma looks like a header. It takes two signs."""
    if head.typed or not (below := head.below(row)):
        return False
    familiarity = head.familiarity(below[0])
    signs = row.place < head.prose_rows, head.stands_apart(row), familiarity < 0
    return familiarity <= 0 and sum(signs) >= 2


def _title_note(head: _Head, first: _Row) -> tuple[str, ...]:
    count = sum(row.place < first.place for row in head.rows)
    lines = "1 line" if count == 1 else f"{count} lines"
    return (f"left out {lines} of titles above row {first.place + 1}",) if count else ()


def _is_units(head: _Head, row: _Row) -> bool:
    words = {i: row.cells[i] for i, kind in enumerate(row.kinds) if kind == _WORD}
    if not words:  # a dash is the unit of a plain number
        return bool(head.typed) and set("".join(row.cells)) == {"-"}
    if _VALUE in row.kinds or not head.typed.issuperset(words):
        return False
    others = [f"1 {word}" for word in words.values() if not _OTHER_UNITS.fullmatch(word)]
    return number_like(pl.Series(others, dtype=pl.String)).all()


def _names(header: _Row, width: int) -> list[str]:
    """The header's cells, less the comment sign that NumPy puts before them."""
    first, *rest = header.cells
    return rest if first == "#" and len(rest) == width else [first.removeprefix("# "), *rest]


def _fitted_names(header: _Row, body: list[_Row], width: int, delimiter: str | None) -> list[str]:
    """The header's cells, made as many as the data's where the difference is harmless."""
    names = _names(header, width)
    rows = [row.cells for row in body if len(row.cells) == width]
    if len(names) >= width:
        return names if any(names[width:]) else names[:width]
    if 2 * len(rows) > len(body) and not any(any(row[len(names) :]) for row in rows):
        return names + [""] * (width - len(names))  # a delimiter ends each row
    has_row_names = len({row[0] for row in rows}) == len(body) > 1 and delimiter in (" ", "\t")
    return ["", *names] if has_row_names and len(names) == width - 1 else names  # as R writes
