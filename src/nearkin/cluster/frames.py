"""The answers for each partition as a Dask frame or series that lines up with its queries."""

import functools
import itertools
from typing import Any

import dask.dataframe as dd
import pandas as pd
from dask.dataframe.dask_expr import new_collection
from dask.dataframe.dask_expr._expr import Expr
from dask.task_spec import Alias

from nearkin.arrays import Array
from nearkin.cluster.partitions import Partitions
from nearkin.cluster.tasks import Task, constant, task


def numbered(rows: Partitions, parts: list[Task], like: Array, columns: Any) -> Any:
    """Indexed by row number. `like` is a part with no rows, and `columns` None for a series."""
    starts = rows.starts()
    indexes = [constant(pd.RangeIndex(*ends)) for ends in itertools.pairwise(starts)]
    meta = _labelled(like, pd.RangeIndex(0), columns)
    return _joined(parts, indexes, meta, (*starts[:-1], max(0, starts[-1] - 1)))


def beside(X: Any, rows: Partitions, parts: list[Task], like: Array, columns: Any) -> Any:
    """With the index of X, so that it can become a column of X."""
    indexes = [piece.index for piece in rows.pieces]
    meta = _labelled(like, X._meta.index, columns)
    answers = _joined(parts, indexes, meta, X.divisions if X.known_divisions else None)
    if X.known_divisions:
        return answers
    hidden = new_collection(_FromTheSameRows(answers.expr))
    return dd.map_partitions(_second, X.index, hidden, meta=answers._meta, enforce_metadata=False)


class _FromTheSameRows(Expr):  # type: ignore[misc]
    """A frame that Dask passes over when it asks whether two frames have one source.

    It would otherwise line answers and queries up by a shuffle on the index. That reorders the
    rows, and may pair them wrongly where each partition numbers its rows from 0.
    """

    _parameters = ("frame",)
    ndim = 0

    @functools.cached_property
    def _meta(self) -> Any:
        return self.frame._meta

    def _divisions(self) -> Any:
        return self.frame.divisions

    def _task(self, name: object, index: int) -> Any:
        return Alias(name, (self.frame._name, index))


def _joined(parts: list[Task], indexes: list[Task], meta: Any, divisions: Any) -> Any:
    columns = meta.columns if meta.ndim == 2 else None
    tables = [task(_labelled, *pair, columns=columns) for pair in zip(parts, indexes, strict=True)]
    return dd.from_delayed(tables, meta, divisions, verify_meta=False)


def _labelled(values: Array, index: Any, columns: Any) -> Any:
    if columns is None:
        return pd.Series(values, index, name="prediction")
    return pd.DataFrame(values, index, columns)


def _second(index: Any, answers: Any) -> Any:
    return answers
