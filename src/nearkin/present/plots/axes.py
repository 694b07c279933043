"""Where rows go in a picture: along some of their own columns, or on a projection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.features import Role, Table
from nearkin.features.inputs import read_originals
from nearkin.features.schema import QUANTITIES, listing
from nearkin.features.table import Originals
from nearkin.model import Model
from nearkin.present.originals import column_names, dense_columns
from nearkin.present.plots.projection import FlatMap
from nearkin.present.plots.style import Fitted, inert, model_of
from nearkin.present.text import show_percent

type Columns = Sequence[str | int]

_MILLISECONDS_IN_A_DAY = 86_400_000
_MOST_TICKS, _ROWS_TO_JUDGE_BY = 30, 5_000


@dataclass(frozen=True)
class ColumnAxes:
    model: Model
    places: list[int]

    @property
    def names(self) -> list[str]:
        return column_names(self.model.features, np.array(self.places))

    @property
    def note(self) -> str:
        complete = has_just(self.model, len(set(self.places)))
        return "" if complete else "The model also uses other columns."

    def __call__(self, rows: Originals) -> Floats:
        """(rows, axes)."""
        table = read_originals(self.model.features.schema, rows)
        return np.column_stack([_positions(table, place) for place in self.places])

    def layouts(self) -> list[dict[str, Any]]:
        """Plotly's settings for each axis."""
        listed = self.model.features.schema.listed
        layouts: list[dict[str, Any]] = [{"title": {"text": inert(name)}} for name in self.names]
        for layout, place in zip(layouts, self.places if listed else (), strict=False):
            levels = listed[place].levels.spellings
            if listed[place].role == Role.DATE:
                layout["type"] = "date"
            elif 0 < len(levels) <= _MOST_TICKS:
                layout["tickvals"] = list(range(len(levels)))
                layout["ticktext"] = [inert(level or None, 20) for level in levels]
        return layouts


@dataclass(frozen=True)
class ProjectedAxes:
    model: Model
    flat_map: FlatMap

    @property
    def note(self) -> str:
        share = show_percent(float(self.flat_map.spreads.sum()))
        return (
            f"A projection of the model's distances, which keeps {inert(share)} of their spread. "
            "Rows that look close may not be."
        )

    def __call__(self, rows: Originals) -> Floats:
        features = self.model.features
        points = features.transform(read_originals(features.schema, rows))
        return self.flat_map(self.model.rows.as_asked(points)[0])

    def layouts(self) -> list[dict[str, Any]]:
        axes = range(1, len(self.flat_map.spreads) + 1)
        return [
            {"title": {"text": f"projection {n}"}, "showticklabels": False, "ticks": ""}
            for n in axes
        ]


type Axes = ColumnAxes | ProjectedAxes


def choose_axes(model: Model, columns: Columns | None, dimensions: int) -> Axes:
    """Without `columns`, the model's own if it has just enough, and otherwise a projection."""
    if columns is None:
        if has_just(model, dimensions):
            return ColumnAxes(model, list(_drawable(model)))
        return ProjectedAxes(model, FlatMap.fit(model.rows.searcher, dimensions))
    if isinstance(columns, str) or len(columns) != dimensions:
        raise ValueError(f"This picture needs a list of {dimensions} columns, not {columns!r}.")
    return ColumnAxes(model, [_place_of(model, column) for column in columns])


def has_just(model: Model, columns: int) -> bool:
    """Whether the model uses so many columns and no more, and all can be drawn."""
    return len(_drawable(model)) == columns and not model.features.encoder.texts


def telling_columns(model: Fitted, count: int = 2) -> list[str]:
    """The number columns that best tell the classes apart, each on its own, in table order.

    There are fewer than `count` if the model has too few that vary.
    """
    model = model_of(model)
    schema = model.features.schema
    if schema.form not in ("array", "frame") or not _drawable(model):
        return []
    rows = np.random.default_rng(0).permutation(len(model))[:_ROWS_TO_JUDGE_BY]
    numbers = read_originals(schema, model.features.originals[rows]).numbers
    merits = np.array([_separation(cells, model.outputs[0].labels[rows]) for cells in numbers.T])
    best = np.argsort(-merits, kind="stable")[: min(count, int((merits >= 0).sum()))]
    return column_names(model.features, np.asarray(schema.quantities)[np.sort(best)])


def _separation(cells: Floats, labels: Ints) -> float:
    """How much of the variance of a column's ranks lies between the classes; -1 if it has none.

    Ranks, so that an outlier which flattens a picture earns nothing. A blank is not drawn, and
    counts against the column.
    """
    present = ~np.isnan(cells)
    _, which, repeats = np.unique(cells[present], return_inverse=True, return_counts=True)
    if len(repeats) < 2:
        return -1
    ranks = (np.cumsum(repeats) - repeats / 2)[which]
    gaps, sizes = ranks - ranks.mean(), np.maximum(np.bincount(labels[present]), 1)
    between = (np.bincount(labels[present], gaps) ** 2 / sizes).sum()
    return float(present.mean() * between / (gaps @ gaps))


def _drawable(model: Model) -> Sequence[int]:
    schema = model.features.schema
    if model.features.metric.name == "precomputed" or schema.form in ("strings", "objects"):
        return []
    return schema.places(*QUANTITIES, Role.CATEGORY) if schema.listed else schema.quantities


def _place_of(model: Model, column: str | int) -> int:
    places = _drawable(model)
    names = column_names(model.features, np.asarray(places, np.int64))
    if isinstance(column, str) and column in names:
        return places[names.index(column)]
    if not isinstance(column, str) and column in places:
        return int(column)
    choice = f"Choose from {listing(names)}" if names else "Leave the columns out for a projection"
    raise ValueError(f"The model has no column {column!r} of numbers or categories. {choice}.")


def _positions(table: Table, place: int) -> Floats:
    schema = table.schema
    if place in schema.categories:
        return table.codes[schema.categories.index(place)].astype(np.float64)
    numbers = dense_columns(table.numbers, np.array([schema.quantities.index(place)]))[:, 0]
    is_date = bool(schema.listed) and schema.listed[place].role == Role.DATE
    return numbers.astype(np.float64) * (_MILLISECONDS_IN_A_DAY if is_date else 1)
