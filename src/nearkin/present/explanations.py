"""The explanations of many rows: held as arrays, and spelled out only as they are looked at."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, overload

import numpy as np

from nearkin.arrays import Array, Bools, Floats
from nearkin.model import Model
from nearkin.present.case import Case, read_truth
from nearkin.present.explanation import Explanation
from nearkin.present.records import records_of
from nearkin.threads import check_polars_threads, spans

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console, ConsoleOptions, RenderResult

_CELLS_AS_OBJECTS, _CELLS_AS_JSON = 100_000, 500_000
_OUR_OWN_CELLS, _PREVIEWED = 6, 5


class Explanations(Sequence[Explanation]):
    """One `Explanation` for each query. A slice, a mask or a list of places picks some."""

    def __init__(self, case: Case) -> None:
        self.case = case

    def __len__(self) -> int:
        return len(self.case)

    @overload
    def __getitem__(self, index: int) -> Explanation: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array) -> Explanations: ...
    def __getitem__(self, index: Any) -> Explanation | Explanations:
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                raise IndexError(f"There are {len(self)} explanations, so none at {index}.")
            return next(records_of(self.case.of_queries(np.array([index % len(self)]))))
        if isinstance(index, slice):
            return Explanations(self.case.of_queries(np.arange(*index.indices(len(self)))))
        return Explanations(self.case.of_queries(np.arange(len(self))[index]))

    def __iter__(self) -> Iterator[Explanation]:
        return chain.from_iterable(map(records_of, self._pieces(_CELLS_AS_OBJECTS)))

    @property
    def predictions(self) -> Array:
        return self.case.predictions

    @property
    def confidence(self) -> Floats:
        return self.case.findings.confidence

    @property
    def novelty(self) -> Floats:
        return self.case.novelty

    @property
    def wrong(self) -> Bools:
        """Which predictions differ from the true labels."""
        if self.case.truth is None:
            raise ValueError("The true labels are unknown. Give them to explain, after X.")
        return self.case.is_wrong

    def to_json(self) -> str:
        """A list with the `to_dict` of each."""
        file = io.BytesIO()
        write_json([self], file)
        return file.getvalue().decode()

    def to_frame(
        self, per: Literal["neighbor", "query"] = "neighbor", *, values: bool = False
    ) -> pl.DataFrame:
        """A Polars frame with a row for each neighbour of each query, or for each query.

        `values` adds that row's values, and for a neighbour each column's share of its distance.
        """
        from nearkin.present.frames import neighbor_frame, query_frame

        if per not in ("neighbor", "query"):
            raise ValueError(f'per must be "neighbor" or "query", not {per!r}.')
        check_polars_threads()
        return (query_frame if per == "query" else neighbor_frame)(self.case, values)

    def __repr__(self) -> str:
        return "\n\n".join([*map(repr, self[:_PREVIEWED]), *self._rest()])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for place, explanation in enumerate(self):
            yield from ("", explanation) if place else (explanation,)

    def _repr_html_(self) -> str:
        from nearkin.present.html import notebook_html

        return notebook_html(self[:_PREVIEWED], *self._rest())

    def _pieces(self, cells: int) -> Iterator[Case]:
        """Each cites about so many cells."""
        features, listing = self.case.model.features, self.case.findings.listing
        lines = len(listing.lines.rows) // max(1, len(self)) + 2
        coded = len(features.encoder.dense_sources(features.schema))  # never shown, so cheaper
        size = cells // (lines * (features.n_features_in + coded // 4 + _OUR_OWN_CELLS))
        # Sparse rows are shown in the columns that they fill, which differ from query to query.
        size = 1 if features.schema.form == "sparse" else size
        return (self[span].case for span in spans(len(self), size))

    def _rest(self) -> list[str]:
        more = len(self) - _PREVIEWED
        return [f"... and {more:,} more. Index them, or call to_frame()."] if more > 0 else []


def explain(
    model: Model,
    X: Any,
    truth: Any = None,
    *,
    ids: Any = None,
    first_row: int = 0,
    output: int = 0,
    n_jobs: int | None = None,
) -> Explanations:
    """Why each row of `X` gets its label; if `X` is None, each training row, by the others.

    `truth` marks the wrong predictions. `ids` names the queries, in place of an ID column or their
    numbers, which count from `first_row`.
    """
    model.check_output(output)
    if X is None:
        case = Case.of_own_rows(model, output, n_jobs)
    else:
        case = Case.of_new_rows(model, X, first_row, output, n_jobs)
    if truth is not None:
        case = replace(case, truth=read_truth(truth, model, output, len(case)))
    if ids is not None:
        if np.shape(ids) != (len(case),):
            raise ValueError(f"ids must hold one value for each of the {len(case)} rows.")
        case = replace(case, ids=np.array(ids))
    return Explanations(case)


def explain_batches(
    model: Model, batches: Iterable[Any], *, output: int = 0, n_jobs: int | None = None
) -> Iterator[Explanations]:
    """The explanations of each batch of rows in turn, numbered as those of one table."""
    done = 0
    for batch in batches:
        explanations = explain(model, batch, first_row=done, output=output, n_jobs=n_jobs)
        done += len(explanations)
        yield explanations


def write_json(batches: Iterable[Explanations], file: BinaryIO) -> None:
    """One JSON list in UTF-8, with an explanation on each line, written as the batches come."""
    from nearkin.present.bulk_json import json_lines

    check_polars_threads()
    before = b"[\n"
    for case in (piece for batch in batches for piece in batch._pieces(_CELLS_AS_JSON)):
        file.writelines([before, json_lines(case).str.join(",\n").item().encode()])
        before = b",\n"
    file.write(b"[]\n" if before == b"[\n" else b"\n]\n")
