"""Turning columns of text into numbers and dates, the same way in every batch of a file.

A column's own cells settle its decimal mark and its order of day and month; failing that, the
other columns do. Once a column has been read one way, a later batch cannot change it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from math import isnan

import polars as pl

from nearkin import cells
from nearkin.files.options import ReadOptions
from nearkin.files.table import Table
from nearkin.files.text_columns import exact_text, tidy_text

type _Columns = dict[str, pl.Series]

_SAMPLE_ROWS = 32
_EXACT_INTEGERS = 2**53


class _Convention:
    """One choice that a file makes, such as its decimal mark, kept for each column."""

    def __init__(self, shown_by: Callable[[pl.Series], str | None], option: str) -> None:
        self._shown_by, self._option = shown_by, option
        self.settled: dict[str, str] = {}

    def observe(self, columns: Iterable[pl.Series]) -> None:
        for column in columns:
            shown = self._shown_by(column)
            if shown and self.settled.setdefault(column.name, shown) != shown:
                raise ValueError(
                    f"column {column.name!r} changes from {self._option} "
                    f"{self.settled[column.name]} to {self._option} {shown} part of the way "
                    "down; write it one way, or give that option"
                )

    def shared(self) -> str | None:
        choices = set(self.settled.values())
        return choices.pop() if len(choices) == 1 else None

    def of(self, name: str) -> str | None:
        return self.settled.get(name) or self.shared()


class ColumnTyper:
    """Types the batches of one file, in order."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._marks = _Convention(cells.decimal_mark, "--decimal")
        self._orders = _Convention(cells.date_order, "--date-format")

    def __call__(self, batch: Table) -> Table:
        columns = batch.frame.to_dict()
        text = self._options.text_columns(batch.frame.columns)
        text.update(filter(None, [batch.index]))
        if batch.delimiter is not None:
            parsed = [name for name, column in columns.items() if column.dtype == pl.Float64]
            self._marks.settled |= dict.fromkeys(parsed, ".")
            columns |= {name: _without_nan(columns[name]) for name in parsed}
        strings = [name for name, column in columns.items() if column.dtype == pl.String]
        candidates = [name for name in strings if name not in text and not batch.declares_text]
        typed: _Columns = {}
        plain: _Columns = {}
        if candidates and batch.frame.height:
            try:
                typed, plain = self._typed_columns(batch.frame[candidates], batch.delimiter)
            except cells.AmbiguousCell as error:
                raise ValueError(f"row {batch.rows[error.row]}: {error}") from None
        keeps_text = self._options.keep_text
        untidy = [name for name in strings if name not in (plain if keeps_text else typed)]
        columns |= tidy_text(batch, untidy)
        as_text = {name: exact_text(columns[name]) for name in text}
        return replace(
            batch,
            frame=pl.DataFrame(columns | as_text | typed),
            date_order=self._orders.shared(),
            as_typed=pl.DataFrame(columns) if keeps_text else None,
            integers={
                name: columns[name].dtype for name in text if columns[name].dtype.is_integer()
            },
        )

    def _typed_columns(
        self, frame: pl.DataFrame, delimiter: str | None
    ) -> tuple[_Columns, _Columns]:
        """The columns that are numbers or dates, and those among them that are plain numbers."""
        numeric, dated, whole = _first_look(frame)
        dates = self._patterned_dates(frame)
        dates |= self._dates([frame[name] for name in dated if name not in dates])
        numeric = [name for name in numeric if name not in dates]
        if not numeric:
            return dates, {}
        plain = _plain_numbers(frame[numeric], whole)
        numbers = self._numbers(frame[numeric], plain, delimiter)
        codes = _digit_codes(frame, numbers)
        return dates | {name: numbers[name] for name in numbers if name not in codes}, plain

    def _patterned_dates(self, frame: pl.DataFrame) -> _Columns:
        """The columns that fit the pattern of --date-format, even if they look like numbers."""
        pattern = self._options.date_format or ""
        if "%" not in pattern:
            return {}
        return _complete((column, cells.parse_dates(column, pattern)) for column in frame)

    def _numbers(self, frame: pl.DataFrame, plain: _Columns, delimiter: str | None) -> _Columns:
        rest = [column for column in frame if column.name not in plain]
        pointed = [name for name, numbers in plain.items() if numbers.dtype == pl.Float64]
        # Outside text files, 1.234 was spelt by a program and is never a thousand.
        if delimiter is not None and self._commas_matter(rest, delimiter):
            rest += [frame[name] for name in pointed]
            plain = {name: numbers for name, numbers in plain.items() if numbers.dtype == pl.Int64}
        elif delimiter is not None:
            self._marks.settled |= dict.fromkeys(pointed, ".")
        if self._options.decimal is None:
            self._marks.observe(rest)
        return plain | _complete((text, self._parse_numbers(text, delimiter)) for text in rest)

    def _commas_matter(self, columns: list[pl.Series], delimiter: str) -> bool:
        if self._options.decimal is not None:
            return self._options.decimal == ","
        if delimiter == ";" or "," in self._marks.settled.values():
            return True
        return any(column.str.contains(",", literal=True).any() for column in columns)

    def _parse_numbers(self, column: pl.Series, delimiter: str | None) -> pl.Series:
        mark = self._options.decimal or self._marks.of(column.name)
        if mark is None and delimiter != ",":
            # Semicolons are the custom where the comma is the decimal mark.
            cells.refuse_either_way(column, marks=".," if delimiter == ";" else ",")
        mark = mark or "."
        if column.str.contains_any([".", ","]).any():
            self._marks.settled[column.name] = mark
        numbers = cells.parse_numbers(column, mark)
        is_whole = not column.str.contains(f"[{mark}%]|[0-9][eE]").any()
        fits = (numbers.abs() < _EXACT_INTEGERS).all()
        return numbers.cast(pl.Int64) if is_whole and fits else numbers

    def _dates(self, columns: list[pl.Series]) -> _Columns:
        given = self._options.date_format if self._options.date_format in ("dmy", "mdy") else None
        if given is None:
            self._orders.observe(columns)
        orders = {column.name: given or self._orders.of(column.name) for column in columns}
        self._orders.settled |= {name: order for name, order in orders.items() if order}
        return _complete((c, cells.parse_dates(c, orders[c.name])) for c in columns)


def _first_look(frame: pl.DataFrame) -> tuple[list[str], list[str], set[str]]:
    """The columns whose first cells could be numbers, dates and whole numbers."""
    head = frame.head(_SAMPLE_ROWS)
    sample = pl.concat(head.get_columns(), rechunk=True)
    shapes = pl.DataFrame(
        {
            "number": cells.number_like(sample),
            "date": cells.date_like(sample),
            "whole": sample.cast(pl.Int64, strict=False).is_not_null(),
        }
    )
    fits = shapes.to_numpy() | cells.blank(sample).to_numpy()[:, None]
    by_column = fits.reshape(head.width, head.height, -1).all(axis=1)
    numeric, dated, whole = (list(compress(frame.columns, fit)) for fit in by_column.T)
    return numeric, dated, set(whole)


def _complete(readings: Iterable[tuple[pl.Series, pl.Series]]) -> _Columns:
    """Of (text, values) pairs, the values that account for every cell that is not blank."""
    return {text.name: values for text, values in readings if _accounts_for(values, text)}


def _accounts_for(values: pl.Series, text: pl.Series) -> bool:
    if values.count() in (0, text.count()):
        return values.count() > 0
    return cells.blank(text.filter(values.is_null()).unique()).all()


def _plain_numbers(frame: pl.DataFrame, whole: set[str]) -> _Columns:
    """The columns that one cast reads whole, which is most of them in most files."""
    integers = pl.selectors.by_name(whole.intersection(frame.columns))
    casts = frame.with_columns(
        integers.cast(pl.Int64, strict=False), (~integers).cast(pl.Float64, strict=False)
    )
    return _complete(zip(frame, map(_without_nan, casts), strict=True))


def _without_nan(numbers: pl.Series) -> pl.Series:
    # The sum is the quickest test for a NaN.
    return numbers.fill_nan(None) if isnan(numbers.sum()) else numbers


def _digit_codes(frame: pl.DataFrame, numbers: _Columns) -> set[str]:
    """The columns of digits that a number would change: 007, or a key of twenty."""
    whole = [name for name in numbers if numbers[name].dtype == pl.Int64]
    text = pl.selectors.by_name(whole).as_expr()
    is_suspect = (text.str.starts_with("0") & (text != "0")) | text.str.starts_with(" ")
    padded = frame.select(text.filter(is_suspect).str.contains("^ *0[0-9]").any())
    keys = {name for name in numbers.keys() - whole if _is_key(frame[name], numbers[name])}
    return keys | {column.name for column in padded if column.item()}


def _is_key(text: pl.Series, numbers: pl.Series) -> bool:
    largest = numbers.max()
    if not isinstance(largest, float) or largest < _EXACT_INTEGERS:
        return False
    return text.filter(numbers.is_not_null()).str.contains(r"^\s*\+?[0-9]+\s*$").all()
