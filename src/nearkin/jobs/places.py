"""Errors about a row of an array, retold as errors about a row of the user's file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nearkin.errors import RowError


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    """`place` names a row, as in "loans.csv, row 7"."""
    try:
        yield
    except RowError as error:
        raise ValueError(place(error.row) + error.problem) from None
