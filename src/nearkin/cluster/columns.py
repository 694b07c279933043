"""The roles and levels of a frame's columns, from all of its partitions.

A sample cannot tell a key that is repeated now and then from one that never is. So the different
values of such a column are counted from its smallest hashes (Bar-Yossef and others, 2002): exactly
up to `_HASHES` values, and to about 0.4% beyond.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearkin.arrays import Array
from nearkin.cluster.partitions import Chunk, Training
from nearkin.cluster.tasks import compute, merged
from nearkin.features import FeatureSettings, Role, Schema, Table
from nearkin.features.frames import as_polars, as_text, ordered_places
from nearkin.features.guesses import Census, filled_cells
from nearkin.features.roles import assign_roles, given_roles, levels_of

_HASHES = 1 << 16
_MARGIN = 0.98  # five standard errors


def settled_schema(training: Training, X: Any, sample: Table, settings: FeatureSettings) -> Schema:
    """`sample` is X, some of the training rows, as they read by themselves."""
    schema, frame, ordered = sample.schema, sample.frame, ordered_places(X)
    doubted = [place for place, cells in enumerate(frame) if _may_be_key(cells, settings)]
    sketches = _over_columns(training, schema, doubted, _Sketch.of, _Sketch.merge)
    censuses = {frame.columns[place]: sketch.census() for place, sketch in sketches.items()}
    listed = list(assign_roles(frame, schema.names is not None, ordered, settings, None, censuses))

    # Levels that the user or the column's type has put in order are all known already.
    given = given_roles(settings.roles or {}, frame.columns)
    open_ended = [
        place
        for place, column in enumerate(listed)
        if column.role == Role.CATEGORY
        or (str(given.get(place)) == Role.ORDERED and frame.dtypes[place] != pl.Enum)
    ]
    for place, distinct in _over_columns(training, schema, open_ended, _distinct, _union).items():
        listed[place] = replace(listed[place], levels=levels_of(listed[place].role, distinct))
    return replace(schema, listed=tuple(listed))


class _Sketch(NamedTuple):
    filled: int
    hashes: Array  # the smallest, in order

    @classmethod
    def of(cls, cells: pl.Series) -> _Sketch:
        # As text, since one partition may have floats where another has integers.
        values = filled_cells(cells)
        return cls(len(values), np.unique(as_text(values).hash().to_numpy())[:_HASHES].copy())

    @classmethod
    def merge(cls, parts: list[_Sketch]) -> _Sketch:
        hashes = np.unique(np.concatenate([part.hashes for part in parts]))
        return cls(sum(part.filled for part in parts), hashes[:_HASHES])

    def census(self) -> Census:
        if len(self.hashes) < _HASHES:
            return Census(self.filled, len(self.hashes))
        different = round((_HASHES - 1) * 2.0**64 / float(self.hashes[-1]))
        return Census(self.filled, self.filled if different > _MARGIN * self.filled else different)


def _may_be_key(cells: pl.Series, settings: FeatureSettings) -> bool:
    """A column whose values repeat much in the sample does so in the whole table too."""
    values = filled_cells(cells)
    is_whole = values.dtype.is_integer() or (values.dtype.is_float() and (values % 1 == 0).all())
    is_candidate = values.dtype == pl.String or (is_whole and settings.detect_ids)
    return bool(is_candidate and values.n_unique() > len(values) / 2)


def _distinct(cells: pl.Series) -> pl.Series:
    return as_text(cells.unique())


def _union(parts: list[pl.Series]) -> pl.Series:
    return pl.concat(parts).unique()


def _over_columns[Measure](
    training: Training,
    schema: Schema,
    places: list[int],
    measure: Callable[[pl.Series], Measure],
    merge: Callable[[list[Measure]], Measure],
) -> Mapping[int, Measure]:
    """Each of these columns, measured in every partition, in one pass over the rows."""
    if not places:
        return {}
    names = [schema.listed[place].name for place in places]

    def measure_all(chunk: Chunk, first_row: int) -> list[Measure]:
        return list(map(measure, as_polars(chunk.X, places, names)))

    def merge_all(parts: list[list[Measure]]) -> list[Measure]:
        return [merge(list(column)) for column in zip(*parts, strict=True)]

    measures = compute(merged(training.each(measure_all), merge_all))
    return dict(zip(places, measures, strict=True))
