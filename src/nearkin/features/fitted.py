"""Features: everything that was decided from the training rows, replayed on any others."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.features.distance import fit_metric
from nearkin.features.encoder import Encoder, resolve_scale
from nearkin.features.forest import Forest
from nearkin.features.inputs import read_originals, read_queries, read_training
from nearkin.features.maps import ColumnWeights, Map
from nearkin.features.networks import train_autoencoder
from nearkin.features.schema import UNUSED, Column, Role, Schema
from nearkin.features.settings import LEARNING_METRICS, FeatureSettings
from nearkin.features.summary import Summary, has_blanks
from nearkin.features.table import Originals, Surprise, Table, first_ids, join_originals
from nearkin.metrics import Joined, Metric, Parts, Points

ROWS_ARE_ELSEWHERE = (
    "This needs all training rows in one place, and the model is sharded. "
    "Fit a model on a sample of the rows for it."
)
#: A value is far out when it lies this many times the training range beyond it.
_FAR = 3


@dataclass(frozen=True, eq=False)
class Features:
    """The way from a user's rows to points, and the metric on those points."""

    settings: FeatureSettings
    schema: Schema
    encoder: Encoder
    metric: Metric
    #: The training rows as given, in the pieces that `extended` left.
    pieces: tuple[Originals, ...] = ()

    @classmethod
    def fit(
        cls,
        X: Any,
        settings: FeatureSettings,
        n_jobs: int | None = None,
        summary: Summary | None = None,
    ) -> tuple[Features, Points]:
        """X may be a Table, which spares reading it again; with `summary`, a sample of the rows."""
        table = read_training(X, settings, n_jobs)
        encoder = Encoder.fit(table, settings, n_jobs, summary)
        points = encoder(table, n_jobs)
        if settings.encoding == "autoencoder":
            network = train_autoencoder(dense_part(encoder, points))
            encoder, points = _mapped(encoder, points, network, n_jobs)
        metric = fit_metric(settings, table.schema, encoder, points)
        return cls(settings, table.schema, encoder, metric, (table.originals,)), points

    @classmethod
    def restore(
        cls,
        settings: FeatureSettings,
        schema: Schema,
        encoder: Encoder,
        originals: Originals,
        learned: Mapping[str, Any] | None,
        points: Points | None,
    ) -> tuple[Features, Points]:
        """Fitted features from their stored state. Points not given are encoded again."""
        points = encoder(read_originals(schema, originals)) if points is None else points
        metric = fit_metric(settings, schema, encoder, points, learned)
        return cls(settings, schema, encoder, metric, (originals,)), points

    def read(self, X: Any, first_row: int = 0, n_jobs: int | None = None) -> Table:
        """X's columns, matched to ours. Errors count rows from `first_row` + 1."""
        return read_queries(self.schema, X, first_row, n_jobs)

    def transform(self, X: Any, n_jobs: int | None = None) -> Points:
        """The points of X. Warns of a frame's surprises, unless the caller has read it already."""
        table = read_queries(self.schema, X, 0, n_jobs)
        if table is not X and (self.schema.names or self.schema.listed):
            for surprise in self.surprises(table):
                warnings.warn(str(surprise), UserWarning, stacklevel=2)
        if self._may_meet_first_blank and has_blanks(table.numbers):
            return self.filling_encoder(table, n_jobs)
        return self.encoder(table, n_jobs)

    def surprises(self, table: Table) -> list[Surprise]:
        """The unseen categories in a table from `read`, and its values far outside training's."""
        found = list(table.unseen)
        dense = isinstance(table.numbers, np.ndarray) and table.numbers.size
        if not dense or self.settings.metric == "precomputed":
            return found
        far = (table.numbers < self._plausible[0]) | (table.numbers > self._plausible[1])
        for slot in np.flatnonzero(far.any(axis=0)).tolist():
            column, row = self.columns[self.schema.quantities[slot]], int(far[:, slot].argmax())
            is_date = column.role == Role.DATE
            example = table.frame[row, column.name] if is_date else f"{table.numbers[row, slot]:g}"
            found.append(Surprise(column.name, "far", int(far[:, slot].sum()), str(example)))
        return found

    def with_mapping(
        self, mapping: Map, points: Points, n_jobs: int | None = None, forest: Forest | None = None
    ) -> tuple[Features, Points]:
        """These features and their training `points`, the dense part sent through a learned map."""
        leaves = (forest(dense_part(self.encoder, points), n_jobs),) if forest else ()
        encoder, points = _mapped(replace(self.encoder, forest=forest), points, mapping, n_jobs)
        if leaves:
            points = Parts((*(points.blocks if isinstance(points, Parts) else [points]), *leaves))
        metric = fit_metric(self.settings, self.schema, encoder, points)
        return replace(self, encoder=encoder, metric=metric), points

    def without_rows(self) -> Features:
        """Just enough to transform other rows: small, for sending to another process."""
        return replace(self, encoder=self.filling_encoder, pieces=())

    def keeping(self, rows: Ints) -> Features:
        """With only these training rows, and still the space that all of them gave."""
        return replace(self.without_rows(), pieces=(self.originals[rows],))

    def dense(self, points: Points) -> Array | None:
        """The part of the points that a map would take, if there is one."""
        return dense_part(self.encoder, points) if self._has_dense_part else None

    @property
    def n_features_in(self) -> int:
        return self.schema.width

    @property
    def n_compared(self) -> int:
        """The input columns that enter the distance: all but IDs and ignored ones."""
        return max(1, self.schema.width - sum(one.role in UNUSED for one in self.schema.listed))

    @property
    def names(self) -> tuple[str, ...] | None:
        return self.schema.names

    @property
    def columns(self) -> tuple[Column, ...]:
        """Each input column with its role, and the reason for it."""
        return self.schema.columns

    @property
    def scale(self) -> str | Floats | None:
        """The scaling in force, with `auto` settled."""
        return resolve_scale(self.schema, self.settings)

    @property
    def learned(self) -> Mapping[str, Any] | None:
        """The parameters that the metric took from the training rows."""
        first = self.metric.metrics[0] if isinstance(self.metric, Joined) else self.metric
        return dict(first.params) if first.name in LEARNING_METRICS else None

    @cached_property
    def originals(self) -> Originals:
        """The training rows as given; a frame of either library as a Polars frame."""
        if not self.pieces:
            raise ValueError(ROWS_ARE_ELSEWHERE)
        return join_originals(self.schema, self.pieces)

    @cached_property
    def ids(self) -> Array | None:
        """The first ID column of the training rows."""
        return first_ids(self.schema, self.originals)

    @cached_property
    def summary(self) -> Summary:
        """Of the number columns. An unscaled array pays for it only when a query needs it."""
        numbers = self.encoder.numbers
        return numbers.summary if numbers else Summary.of(self.originals)

    @cached_property
    def sources(self) -> tuple[Ints, ...]:
        """For each part of the points, the input column behind each of its columns.

        A text has one entry. Objects have none, nor has a part whose columns a map has mixed,
        nor have the leaves of a forest.
        """
        encoder, schema = self.encoder, self.schema
        first = encoder.dense_sources(schema)
        mixed = not all(isinstance(mapping, ColumnWeights) for mapping in encoder.maps)
        parts = [first[:0] if mixed else first] if len(first) or schema.form == "objects" else []
        if encoder.uncoded:
            parts.append(np.array([schema.categories[slot] for slot in encoder.uncoded]))
        texts = schema.places(Role.TEXT) if encoder.texts else []
        parts += [np.array([place]) for place in texts]
        return (*parts, first[:0]) if encoder.forest else tuple(parts)

    @cached_property
    def _plausible(self) -> tuple[Floats, Floats]:
        """The bounds beyond which a value is far out. A constant column has none."""
        if self.encoder.numbers:
            low, high = self.summary.low, self.summary.high
        else:  # far quicker than a whole summary
            rows = cast(Array, self.originals)
            low, high = np.fmin.reduce(rows).astype(float), np.fmax.reduce(rows).astype(float)
        margin = np.where(high > low, _FAR * (high - low), np.inf)
        return low - margin, high + margin

    @property
    def _has_dense_part(self) -> bool:
        plain = self.schema.form == "array" and self.settings.metric != "precomputed"
        return plain or self.encoder.dense is not None

    @cached_property
    def _may_meet_first_blank(self) -> bool:
        plain = self.schema.form == "array" and self.encoder.dense is None
        return plain and self.settings.fills_blanks

    @cached_property
    def filling_encoder(self) -> Encoder:
        """The encoder, with the summary that a plain array's has put off until now."""
        if self.encoder.dense or not self._has_dense_part:
            return self.encoder
        return self.encoder.with_summary(self.summary, self.settings.fills_blanks)


def dense_part(encoder: Encoder, points: Points) -> Array:
    first = points.blocks[0] if isinstance(points, Parts) else points
    if not isinstance(first, np.ndarray) or (encoder.uncoded and encoder.dense is None):
        raise ValueError("A learned distance needs dense columns of numbers or categories.")
    return first


def _mapped(
    encoder: Encoder, points: Points, mapping: Map, n_jobs: int | None
) -> tuple[Encoder, Points]:
    first = mapping(dense_part(encoder, points), n_jobs)
    mapped = Parts((first, *points.blocks[1:])) if isinstance(points, Parts) else first
    return replace(encoder, maps=(*encoder.maps, mapping)), mapped
