"""A table, or one batch of it, that remembers where in its file each row was."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from nearkin.files.limits import check_width


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    rows: pl.Series
    """Each row's number in its file, from 1, as a spreadsheet or an editor would show it."""
    source: str = ""
    """The file's name, safe to print."""
    declares_text: bool = False
    """Whether the file says which columns are text, so that none is a number in disguise."""
    notes: tuple[str, ...] = ()
    """What was left out or assumed, for the user to see."""
    delimiter: str | None = None
    """Of a text file."""
    index: str | None = None
    """The column that holds an index saved by pandas or R. It stays text, being no quantity."""
    date_order: str | None = None
    """The order, "dmy" or "mdy", that the file's dates showed: a hint for later files."""
    as_typed: pl.DataFrame | None = None
    """With `keep_text`, the same cells before any became numbers or dates."""
    integers: Mapping[str, pl.DataType] = field(default_factory=dict)
    """The columns that the file stores as integers and that were asked for as text."""

    @classmethod
    def numbered(cls, frame: pl.DataFrame, first_row: int) -> Table:
        return cls(frame, pl.int_range(first_row, first_row + frame.height, eager=True))

    def place(self, index: int) -> str:
        """Where the frame's row `index` came from, as in "loans.csv, row 7"."""
        return f"{self.source}, row {self.rows[index]}"

    def as_stored(self, column: pl.Series) -> pl.Series:
        """A column of the frame with the type that it had in the file, for writing it back."""
        return column.cast(self.integers.get(column.name, column.dtype))

    def filter(self, keep: pl.Series) -> Table:
        as_typed = None if self.as_typed is None else self.as_typed.filter(keep)
        return replace(
            self, frame=self.frame.filter(keep), rows=self.rows.filter(keep), as_typed=as_typed
        )

    def noting(self, note: str) -> Table:
        return replace(self, notes=(*self.notes, note))


def join_batches(batches: Iterable[Table]) -> Table:
    first, *rest = batches
    if not rest:
        return first
    return replace(
        first,
        frame=pl.concat([batch.frame for batch in (first, *rest)], how="diagonal_relaxed"),
        rows=pl.concat([batch.rows for batch in (first, *rest)]),
        notes=tuple(note for batch in (first, *rest) for note in batch.notes),
    )


def generated_name(position: int) -> str:
    return f"column_{position + 1}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """Tidy column names: an empty one is generated, and a second `age` becomes `age_2`."""
    tidy = [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]
    check_width(len(tidy))
    if pattern := next((name for name in tidy if name[:1] + name[-1:] == "^$"), None):
        raise ValueError(f"Polars takes the column name {pattern!r} for a pattern; rename it")
    taken, copies, distinct = set(tidy), dict[str, int](), []
    for position, given in enumerate(tidy):
        name = stem = given or generated_name(position)
        if stem in copies or not given:
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
        copies.setdefault(stem, 1)
        taken.add(name)
        distinct.append(name)
    return distinct
