"""Reading the rows to classify in a model's own terms, a batch at a time."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

import polars as pl

from nearkin import features
from nearkin.errors import RowError, naming_rows
from nearkin.features import Role, Surprise, merge_surprises
from nearkin.features.schema import UNUSED, match_names
from nearkin.files import ReadOptions, Table, read_batches, read_whole
from nearkin.files.options import name_key
from nearkin.files.sources import Source
from nearkin.jobs.labels import spelled_as
from nearkin.jobs.names import find_column
from nearkin.jobs.typed_rows import read_typed_rows
from nearkin.model import Model
from nearkin.plurals import counted
from nearkin.threads import spans


@dataclass(frozen=True, eq=False)
class Batch:
    file: Table
    table: features.Table
    ids: pl.Series | None
    labels: pl.Series | None
    """As text, if the file has the column that the model was trained to predict."""
    start: int
    """How many rows came before."""

    def __len__(self) -> int:
        return len(self.table)

    def naming_rows(self) -> AbstractContextManager[None]:
        return naming_rows(self.file.place)


@dataclass(eq=False)
class Queries:
    """The rows of a file, or typed ones, to be read once. Afterwards `remarks` says what was odd.

    Columns are matched by name. `id` names the column that identifies the rows, if it is not the
    one that did so in training.
    """

    model: Model
    source: Source | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    typed: Sequence[str] = ()
    id: str | None = None

    rows: int = field(default=0, init=False)
    _empty_rows: int = field(default=0, init=False)
    _notes: list[str] = field(default_factory=list, init=False)
    _surprises: list[Surprise] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if (self.source is None) == (not self.typed):
            raise ValueError("Give either DATA, a table of rows, or --row.")
        if len(self.model.outputs) > 1:
            raise ValueError("The model predicts several columns. Use it from Python.")

    def batches(self, most_rows: int = sys.maxsize) -> Iterator[Batch]:
        """In memory that does not grow with the file."""
        if self.source is None:
            yield self.whole()
            return
        for file in read_batches(self.source, self.reading):
            if file.frame.height <= most_rows:
                yield self.batch(file)
            else:
                parts = spans(file.frame.height, most_rows)
                yield from (self.batch(_part(file, rows)) for rows in parts)

    def whole(self) -> Batch:
        """All the rows as one batch."""
        if self.source is None:
            return self.batch(read_typed_rows(self.typed, self.model, self.reading))
        return self.batch(read_whole(self.source, self.reading))

    @property
    def remarks(self) -> list[str]:
        """Rows left out, unseen categories and far-out values, as sentences."""
        remarks = [*self._notes, *map(str, self._surprises)]
        if self._empty_rows:
            rows = counted(self._empty_rows, "row has", "rows have")
            remarks.append(f"{rows} no value to go by, so the prediction means little")
        return remarks

    @property
    def reading(self) -> ReadOptions:
        """The options, with what the model knows of the file's columns."""
        history, options = self.model.history, self.options
        fitted = self.model.features
        if fitted.names is None:
            is_text = fitted.schema.form == "strings"
            return replace(options, text=[0] if is_text else [])
        label = [history["label"]] if "label" in history else []
        unused = [column.name for column in fitted.columns if column.role in UNUSED]
        values = [
            column.name
            for column in fitted.columns
            # Dates that the file leaves ambiguous are read as they were in training.
            if column.role == Role.NUMBER
            or (column.role == Role.DATE and (options.date_format or not column.date_order))
        ]
        return replace(
            options,
            text=[*label, *{*fitted.names} - {*values}, *filter(None, [self.id])],
            columns=history.get("columns", fitted.names),
            optional=[*label, *unused],
            date_format=options.date_format or history.get("date_format"),
        )

    def batch(self, file: Table) -> Batch:
        """Read some rows that were opened with `reading`."""
        table = self._read(file)
        self._notes += [f"{file.source}: {note}" for note in file.notes]
        found = self.model.features.surprises(table) if len(table) else []
        self._surprises = merge_surprises([*self._surprises, *found])
        self._empty_rows += self._count_empty(file.frame)
        labels = _column(file.frame, self.model.history.get("label"))
        if labels is not None and labels.dtype == pl.String:
            labels = spelled_as(labels, self.model.classes)
        start, self.rows = self.rows, self.rows + len(table)
        ids = self._ids(file)
        return Batch(file, table, None if ids is None else file.as_stored(ids), labels, start)

    def _read(self, file: Table) -> features.Table:
        fitted, frame = self.model.features, file.frame
        if frame.is_empty():
            raise ValueError(f"{file.source} has no rows to classify.")
        if fitted.names is None and frame.width != fitted.n_features_in:
            raise ValueError(
                f"{file.source} has {counted(frame.width, 'column')}, and the model was trained "
                f"on {fitted.n_features_in:,} with no names. Give just those, in the same order."
            )
        with naming_rows(file.place):
            try:
                return fitted.read(frame)
            except RowError:
                raise
            except ValueError as error:
                raise ValueError(f"{file.source}: {error}") from None

    def _count_empty(self, frame: pl.DataFrame) -> int:
        schema = self.model.features.schema
        if schema.form == "strings":
            return 0
        places = schema.match(frame.columns, frame.width)
        is_empty = pl.repeat(True, frame.height, eager=True)
        for ours, theirs in places.items():
            if schema.columns[ours].role not in UNUSED:
                is_empty &= frame.to_series(theirs).is_null()
                if not is_empty.any():
                    return 0
        return int(is_empty.sum())

    def _ids(self, file: Table) -> pl.Series | None:
        frame, columns = file.frame, self.model.features.columns
        if self.id:
            return frame[find_column(self.id, frame.columns, "--id", file.source)]
        known = [column.name for column in columns if column.role == Role.ID]
        is_free = not any(name_key(column.name) == "id" for column in columns)
        found = (_column(frame, name) for name in [*known, *["id"] * is_free])
        return next((column for column in found if column is not None), None)


def _part(file: Table, rows: slice) -> Table:
    notes = () if rows.start else file.notes
    return replace(file, frame=file.frame[rows], rows=file.rows[rows], notes=notes)


def _column(frame: pl.DataFrame, name: str | None) -> pl.Series | None:
    places = match_names([name], frame.columns) if name else {}
    return frame.to_series(places[0]) if places else None
