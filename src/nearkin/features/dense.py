"""The dense block of the points: scaled numbers, marks for blanks, and coded categories.

A blank number becomes its column's middle value, and a further column marks it by the column's
spread. Its squared distance to a value x is then (x - mean)^2 + variance: what a value drawn at
random would have on average. So blanks make a row no closer to others than chance would, and
yet it is at 0 from its copy.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.features.scaling import Affine, Ranks
from nearkin.features.summary import Summary, has_blanks, or_one, row_blocks
from nearkin.features.table import Table
from nearkin.threads import run_all


@dataclass(frozen=True, eq=False)
class Numbers:
    """The number columns, then a mark for each of those that had a blank in training."""

    scaling: Affine | Ranks | None
    summary: Summary
    fills: bool

    @cached_property
    def marked(self) -> Ints:
        partly_blank = (self.summary.present > 0) & (self.summary.present < self.summary.rows)
        return np.flatnonzero(partly_blank & self.fills)

    @cached_property
    def slots(self) -> Ints:
        """For each output column, the number column that it comes from."""
        return np.concatenate([np.arange(len(self.summary.low)), self.marked])

    @cached_property
    def _typical(self) -> tuple[Floats, Floats]:
        if self.scaling is None:
            return self.summary.mean, or_one(self.summary.deviation)
        return self.scaling.typical(self.summary)

    def leaves_alone(self, numbers: Array) -> bool:
        plain = self.scaling is None and (self.summary.present == self.summary.rows).all()
        return bool(plain) and numbers.flags.c_contiguous and not has_blanks(numbers)

    def write(self, numbers: Array, out: Array) -> None:
        width = numbers.shape[1]
        if self.fills and has_blanks(numbers):
            middle, spread = self._typical
            blank = np.isnan(numbers)
            out[:, width:] = blank[:, self.marked] * spread[self.marked]
            numbers = np.where(blank, middle, numbers)
        out[:, :width] = numbers if self.scaling is None else self.scaling(numbers)
        if self.fills and not self.summary.present.all():
            # Training holds nothing to compare with, so whatever a query says there is no evidence.
            out[:, np.flatnonzero(self.summary.present == 0)] = 0


@dataclass(frozen=True, eq=False)
class Category:
    """One category, coded by looking up each level's row in a small table."""

    slot: int  # which of the table's code columns
    rows: Floats  # (levels + 1, output columns); the last row is for unseen levels

    @classmethod
    def one_hot(cls, slot: int, levels: int) -> Category:
        return cls(slot, np.eye(levels + 1, levels))

    @classmethod
    def effect(cls, slot: int, levels: int) -> Category:
        rows = np.eye(levels + 1, max(1, levels - 1))
        rows[levels - 1] = -1
        return cls(slot, rows)

    @classmethod
    def numbered(cls, slot: int, levels: int) -> Category:
        """For a metric that asks only whether two values are equal."""
        return cls(slot, np.arange(levels + 1.0)[:, None])

    @classmethod
    def mismatch(cls, slot: int, levels: int, distance: float) -> Category:
        """Any two levels, seen or not, are this far apart under the Manhattan distance."""
        rows = np.eye(levels + 1, levels)
        rows[-1, 0] = -1
        return cls(slot, rows * distance / 2)


@dataclass(frozen=True, eq=False)
class DenseBlock:
    numbers: Numbers | None
    categories: tuple[Category, ...]

    @cached_property
    def widths(self) -> list[int]:
        """Of the numbers, and then of each category."""
        numbers = 0 if self.numbers is None else len(self.numbers.slots)
        return [numbers, *(category.rows.shape[1] for category in self.categories)]

    def __call__(self, table: Table, n_jobs: int | None) -> Floats:
        if self.numbers and not self.categories and self.numbers.leaves_alone(table.numbers):
            return table.numbers
        ends = np.cumsum(self.widths).tolist()
        out = np.zeros((len(table), ends[-1]))

        def write(rows: slice) -> None:
            if self.numbers is not None:
                self.numbers.write(table.numbers[rows], out[rows, : ends[0]])
            for category, start, end in zip(self.categories, ends, ends[1:], strict=False):
                out[rows, start:end] = category.rows.take(table.codes[category.slot][rows], axis=0)

        run_all(write, row_blocks(*out.shape), n_jobs)
        return out
