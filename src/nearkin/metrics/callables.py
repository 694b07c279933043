"""The user's own function as a metric."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.arrays import frozen
from nearkin.kernels.callbacks import Compiled, CompiledRuler, compile_for_rows, python_ruler
from nearkin.kernels.rulers import Ruler
from nearkin.metrics.base import Metric
from nearkin.metrics.points import Objects, Parts, Points, Strings

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class UserMetric(Metric):
    """`function(query, row, **params)`. Under "pyfunc", the function is `params["func"]`."""

    triangle = trees_on_request = True
    # The function may tell equal items apart, and the user may be counting its calls.
    folds_copies = False

    def __init__(
        self, name: str | Callable[..., float], rows: Points, params: Mapping[str, Any]
    ) -> None:
        self.name, self.params, self._keywords = name, params, dict(params)
        function = name if callable(name) else self._keywords.pop("func", None)
        if not callable(function):
            raise ValueError("metric 'pyfunc' needs a function, as metric_params={'func': f}")
        self._function: Callable[..., float] = function
        self._columns = rows.shape[1] if isinstance(rows, np.ndarray) else None
        self.calls_python = self._compiled() is None

    def check(self, points: Points) -> None:
        if isinstance(points, Parts):
            raise ValueError("a callable metric needs whole items, not a table of mixed columns")
        if self._columns is not None and getattr(points, "shape", ())[1:] != (self._columns,):
            raise ValueError(f"expected dense rows of {self._columns} features")

    def ruler(self, queries: Any, rows: Any) -> Ruler:
        if isinstance(rows, np.ndarray):
            queries = queries.astype(np.result_type(queries, rows), copy=False)
        if compiled := self._compiled():
            pair = np.empty((2, rows.shape[1]), compiled.precision)
            return CompiledRuler(compiled.address, frozen(queries), frozen(rows), pair)
        keywords = self._keywords
        function = functools.partial(self._function, **keywords) if keywords else self._function
        return python_ruler(function, _items(queries), _items(rows))

    def cost(self, rows: Points) -> float:
        return 2_000.0 if self.calls_python else 10.0 + (self._columns or 0)

    def _compiled(self) -> Compiled | None:
        """Looked up each time, since an address means nothing to another process."""
        return None if self._columns is None else compile_for_rows(self._function, self._keywords)


@dataclass(frozen=True)
class _SparseItems:
    """Each row as a matrix of one row, as scikit-learn passes it."""

    matrix: csr_array

    def __getitem__(self, row: int) -> csr_array:
        return self.matrix[row : row + 1]


def _items(points: Points) -> object:
    """Something that gives the user's item for a row number."""
    if isinstance(points, np.ndarray):
        return frozen(points)
    if isinstance(points, Objects):
        return points.items
    return points.tolist() if isinstance(points, Strings) else _SparseItems(points)
