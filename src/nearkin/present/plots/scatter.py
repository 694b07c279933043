"""The training rows by class: with some queries among them, or with those that condensing kept."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from nearkin.arrays import Ints
from nearkin.present.plots.axes import Axes, ColumnAxes, Columns, choose_axes
from nearkin.present.plots.queries import case_of, query_arrows, query_traces
from nearkin.present.plots.scene import MOST_ROWS, Scene, sample_rows
from nearkin.present.plots.style import Fitted, inert, model_of
from nearkin.present.text import show_percent


def scatter(
    model: Fitted,
    X: Any = None,
    columns: Columns | None = None,
    *,
    dimensions: int | None = None,
    max_rows: int = MOST_ROWS,
) -> go.Figure:
    """The training rows, and each row of `X` with lines to its neighbours.

    `columns` are two or three names or places. Without them the picture is a projection in two or
    three `dimensions`, unless the model has just so many columns.
    """
    model = model_of(model)
    dimensions = dimensions or (3 if columns is not None and len(columns) == 3 else 2)
    if dimensions not in (2, 3):
        raise ValueError(f"dimensions must be 2 or 3, not {dimensions!r}.")
    axes = choose_axes(model, columns, dimensions)
    scene = Scene.of(model, axes, sample_rows(model, max_rows), case_of(model, X))
    traces = scene.dots() + query_traces(scene)
    return scene.figure(traces, _title(axes, dimensions), axes.note, query_arrows(scene))


def condensed(
    model: Fitted,
    kept: ArrayLike,
    columns: Columns | None = None,
    *,
    among: Ints | None = None,
    max_rows: int = MOST_ROWS,
) -> go.Figure:
    """The rows that `condense` kept, over the faded rest. `model` is fitted on all of them.

    If only some rows were condensed, `among` says which.
    """
    model, numbers = model_of(model), np.asarray(kept)
    if numbers.dtype.kind not in "iu" or not ((numbers >= 0) & (numbers < len(model))).all():
        raise ValueError(
            f"kept must hold row numbers below {len(model):,}. Give the model of all the rows."
        )
    rows = sample_rows(model, max_rows) if among is None else np.sort(among)
    scene = Scene.of(model, choose_axes(model, columns, 2), rows)
    is_kept, total = np.isin(rows, numbers), len(model if among is None else among)
    share = inert(show_percent(numbers.size / total))
    title = f"Condensing keeps {numbers.size:,} of {total:,} rows ({share})"
    traces = scene.dots(~is_kept, faded=True) + scene.dots(is_kept)
    return scene.figure(traces, title, f"The dropped rows are faded. {scene.axes.note}".strip(), [])


def _title(axes: Axes, dimensions: int) -> str:
    if not isinstance(axes, ColumnAxes):
        return f"Training rows, projected to {dimensions}-D"
    names = [inert(name, 20) for name in axes.names]
    return f"Training rows by {', '.join(names[:-1])} and {names[-1]}"
