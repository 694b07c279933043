"""Folds that every table can be dealt into, however small its classes are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Array, Ints
from nearkin.features import Table
from nearkin.search.copies import first_copies

#: Copies are accidents if independent columns would give a row one less often than this. Whole
#: numbers are often codes that go together, and so must be much finer.
_RARE_AMONG_FRACTIONS, _RARE_AMONG_WHOLE_NUMBERS = 1e-2, 1e-6
_MOST_COARSE_VALUES = 10
_ROWS_TO_JUDGE = 2000


@dataclass(frozen=True)
class Folds:
    """Stratified and shuffled, with each group in one fold.

    With `ordered`, the rows are a sequence in time, and each fold is answered by those before it.
    """

    count: int = 5
    repeats: int = 1
    ordered: bool = False

    def __post_init__(self) -> None:
        if self.count < 2 or self.repeats < 1:
            raise ValueError("There must be at least 2 folds and 1 repeat.")
        if self.ordered and self.repeats > 1:
            raise ValueError("Folds in time order are the same each time. Ask for no repeats.")

    def __str__(self) -> str:
        repeats = f", {self.repeats} times" * (self.repeats > 1)
        return f"{self.count} {'time-ordered ' * self.ordered}folds{repeats}"

    def pairs(
        self, labels: Ints, groups: Ints | None, random: np.random.Generator
    ) -> Iterator[tuple[Ints, Ints]]:
        """Training rows and test rows. A table of few rows or groups gets fewer folds."""
        for _ in range(self.repeats):
            if self.ordered:
                fold = _in_order(len(labels), groups, self.count + 1)
            else:
                fold = deal(labels, groups, self.count, random)
            for number in np.unique(fold):
                train = np.flatnonzero(fold < number if self.ordered else fold != number)
                if len(train):
                    yield train, np.flatnonzero(fold == number)


def deal(labels: Ints, groups: Ints | None, count: int, random: np.random.Generator) -> Ints:
    """Each row's fold. Groups are dealt like cards, class by class and the largest first."""
    groups = np.arange(len(labels)) if groups is None else groups
    _, firsts, group_of, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((random.permutation(len(firsts)), -sizes, labels[firsts]))
    fold = np.empty(len(firsts), np.int64)
    fold[order] = np.arange(len(firsts)) % count
    return fold[group_of]


def _in_order(rows: int, groups: Ints | None, count: int) -> Ints:
    """Equal runs of rows. A group belongs to the run of its first row."""
    places = np.arange(rows)
    if groups is not None:
        _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
        places = firsts[group_of]
    return places * count // rows


def number_groups(groups: object, rows: int) -> Ints:
    """A number for each row, from group names of any type."""
    names = np.asarray(groups)
    if names.shape != (rows,):
        raise ValueError(f"groups needs one value for each of {rows} rows, not {names.shape}.")
    sortable = names.astype(str) if names.dtype == object else names
    return np.unique(sortable, return_inverse=True)[1]


def accidental_copies(table: Table, total: int | None = None) -> Ints | None:
    """Groups of identical rows, if there are any and the columns are too fine to match by chance.

    Such copies are a fault of the file, and a row that finds its copy says nothing about new rows.
    Among coarse columns, copies are natural: new rows will have theirs as well. A table that
    is a sample of `total` rows is judged even if it shows no copies.
    """
    numbers = table.numbers
    if not isinstance(numbers, np.ndarray) or not numbers.shape[1] or table.texts:
        return None
    groups = first_copies(numbers)
    for codes in table.codes:
        groups = first_copies(codes.astype(np.int64)[:, None], groups)
    (distinct,) = np.nonzero(groups == np.arange(len(groups)))
    if len(distinct) == (total := total or len(groups)):
        return None
    sample = numbers[distinct[:: -(-len(distinct) // _ROWS_TO_JUDGE)]]
    all_distinct = len(distinct) * total / len(groups)
    chance_copies = all_distinct * np.prod([_match_chance(column) for column in sample.T])
    fine = max(len(np.unique(column)) for column in sample.T) > _MOST_COARSE_VALUES
    has_fractions = (np.abs(sample - sample.round()) > 0).any()
    rare = _RARE_AMONG_FRACTIONS if has_fractions else _RARE_AMONG_WHOLE_NUMBERS
    return groups if fine and chance_copies < rare else None


def _match_chance(column: Array) -> float:
    """How often two different rows have the same value."""
    counts = np.unique(column, return_counts=True)[1]
    return float(counts @ (counts - 1)) / max(1, len(column) * (len(column) - 1))
