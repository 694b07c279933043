"""The columns of an input, read once, so that many scalings and folds can start from them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.features.schema import Role, Schema
from nearkin.metrics import Objects, concatenate

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array

#: Rows as the user gave them. A list of strings is kept as a 1-D array of objects.
type Originals = Array | csr_array | Objects | pl.DataFrame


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
    numbers: Array | csr_array  # (rows, quantities), NaN where blank
    codes: tuple[Array, ...] = ()  # the level of each row, for each category
    texts: tuple[Array, ...] = ()
    unseen: tuple[Surprise, ...] = ()

    def __len__(self) -> int:
        return count_originals(self.originals)

    @classmethod
    def of_items(cls, schema: Schema, items: Array | Objects) -> Table:
        """Of strings or objects."""
        texts = () if isinstance(items, Objects) else (items,)
        return cls(schema, items, np.empty((len(items), 0)), texts=texts)

    @property
    def frame(self) -> pl.DataFrame:
        """The originals, where the schema's form is `frame`."""
        return cast("pl.DataFrame", self.originals)

    @property
    def ids(self) -> Array | None:
        return first_ids(self.schema, self.originals)

    def take(self, rows: slice | Ints) -> Table:
        """Some of the rows, with the roles and levels of the whole."""
        originals = self.originals[rows]
        if self.numbers is self.originals:
            return Table(self.schema, originals, originals)
        codes, texts = (tuple(each[rows] for each in group) for group in (self.codes, self.texts))
        return Table(self.schema, originals, self.numbers[rows], codes, texts)


def first_ids(schema: Schema, originals: Originals) -> Array | None:
    """The first ID column, if these rows have one."""
    names = [column.name for column in schema.listed if column.role == Role.ID]
    frame = cast("pl.DataFrame", originals)
    return frame[names[0]].to_numpy() if names and names[0] in frame.columns else None


def count_originals(originals: Originals) -> int:
    return len(originals) if isinstance(originals, Objects) else int(originals.shape[0])


def join_originals(schema: Schema, pieces: Sequence[Any]) -> Originals:
    if len(pieces) == 1:
        return pieces[0]
    if schema.form == "frame":
        from nearkin.features.frames import stack_frames

        return stack_frames(pieces)
    return np.concatenate(pieces) if schema.form == "strings" else concatenate(pieces)
