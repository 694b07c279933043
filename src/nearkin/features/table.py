"""The columns of an input, read once, so that many scalings and folds can start from them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.features.schema import Role, Schema
from nearkin.metrics import Objects, concatenate, count, take

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array

#: Rows as the user gave them. A list of strings is kept as a 1-D array of objects.
Originals: TypeAlias = "Array | csr_array | Objects | pl.DataFrame"


@dataclass(frozen=True)
class Surprise:
    """Cells of one column that are unlike anything in training."""

    column: str
    kind: Literal["unseen", "far"]
    count: int
    example: str

    def __str__(self) -> str:
        what = {
            "unseen": "a category not seen in training",
            "far": "a value far outside the training range (another unit?)",
        }[self.kind]
        rows = "1 row has" if self.count == 1 else f"{self.count:,} rows have"
        return f"In column {self.column!r}, {rows} {what}, such as {self.example}."


def merge_surprises(surprises: Iterable[Surprise]) -> list[Surprise]:
    """The totals over several batches."""
    totals: dict[tuple[str, str], Surprise] = {}
    for new in surprises:
        old = totals.get((new.column, new.kind))
        totals[new.column, new.kind] = replace(old, count=old.count + new.count) if old else new
    return list(totals.values())


@dataclass(eq=False, slots=True)
class Table:
    """Typed columns, grouped by role in the schema's order. `Features` takes one in place of X."""

    schema: Schema
    originals: Originals
    numbers: Array | csr_array | None = None  # (rows, quantities), NaN where blank
    codes: tuple[Array, ...] = ()  # the level of each row, for each category
    texts: tuple[Array, ...] = ()
    unseen: tuple[Surprise, ...] = ()

    def __len__(self) -> int:
        return count_originals(self.originals)

    @property
    def ids(self) -> Array | None:
        """The first ID column, if these rows have one."""
        names = [column.name for column in self.schema.listed if column.role == Role.ID]
        if not names or names[0] not in self.originals.columns:
            return None
        return self.originals[names[0]].to_numpy()

    def take(self, rows: slice | Ints) -> Table:
        """Some of the rows, with the roles and levels of the whole."""
        originals = take_originals(self.originals, rows)
        if self.numbers is self.originals:
            return Table(self.schema, originals, originals)
        numbers = None if self.numbers is None else self.numbers[rows]
        codes, texts = (tuple(each[rows] for each in group) for group in (self.codes, self.texts))
        return Table(self.schema, originals, numbers, codes, texts)


def take_originals(originals: Originals, rows: slice | Ints) -> Originals:
    return take(originals, rows) if isinstance(originals, Objects) else originals[rows]


def count_originals(originals: Originals) -> int:
    return count(originals) if isinstance(originals, Objects) else int(originals.shape[0])


def join_originals(schema: Schema, pieces: Sequence[Originals]) -> Originals:
    if len(pieces) == 1:
        return pieces[0]
    if schema.form == "frame":
        from nearkin.features.frames import stack_frames

        return stack_frames(pieces)
    return np.concatenate(pieces) if schema.form == "strings" else concatenate(pieces)
