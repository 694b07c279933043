"""The error that knows its row, so that whoever knows the file can say where that row was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class RowError(ValueError):
    """One row is at fault. `row` counts from 0, and `problem` reads on from a name for the row."""

    def __init__(self, message: str, row: int, problem: str) -> None:
        super().__init__(message, row, problem)
        self.row, self.problem = int(row), problem

    def __str__(self) -> str:
        return str(self.args[0])

    @classmethod
    def of(cls, row: int, problem: str, counted_from: int = 0) -> RowError:
        """With the message "Row 7" and then the problem."""
        return cls(f"Row {row + counted_from}{problem}", row, problem)


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    """`place` names a row, as in "loans.csv, row 7"."""
    try:
        yield
    except RowError as error:
        raise ValueError(place(error.row) + error.problem) from None
