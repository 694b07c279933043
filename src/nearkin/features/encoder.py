"""From a Table to points. An Encoder is small: it holds no training row, so it travels well."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.features.dense import Category, DenseBlock, Numbers
from nearkin.features.forest import Forest
from nearkin.features.maps import Map
from nearkin.features.scaling import fit_scaling
from nearkin.features.schema import Role, Schema
from nearkin.features.settings import FeatureSettings
from nearkin.features.sparse_scaling import SparseFactors, SparseRanks, fit_sparse_scaling
from nearkin.features.summary import Summary, has_blanks, or_one
from nearkin.features.table import Table
from nearkin.features.text import TfIdf, is_prose
from nearkin.metrics import EDIT_METRICS, Objects, Parts, Points, Strings

#: A category with more levels than this is kept as one column of codes.
MOST_CODED_LEVELS = 64


@dataclass(frozen=True, eq=False)
class Encoder:
    """The points are these parts, side by side: numbers and coded categories, codes, each text."""

    dense: DenseBlock | None = None  # None leaves the table's numbers as they are
    sparse: SparseFactors | SparseRanks | None = None
    maps: tuple[Map, ...] = ()
    uncoded: tuple[int, ...] = ()  # which of the table's categories stay codes
    code_weights: tuple[float, ...] = ()  # what a mismatch in each counts for, if that was learned
    texts: tuple[TfIdf | None, ...] = ()  # None for edit distance
    forest: Forest | None = None  # reads what the last map does, and its leaves are the last part

    @classmethod
    def fit(
        cls,
        table: Table,
        settings: FeatureSettings,
        n_jobs: int | None = None,
        summary: Summary | None = None,
    ) -> Encoder:
        """With the `summary` of all rows, `table` may be a sample of them."""
        scale = resolve_scale(table.schema, settings)
        if table.schema.form == "sparse":
            if scale is None:
                return cls()
            summary = summary or Summary.of(table.numbers)
            return cls(sparse=fit_sparse_scaling(scale, summary, table.numbers))
        numbers = _fit_numbers(table, settings, scale, summary, n_jobs)
        sizes = [len(table.schema.listed[place].levels) for place in table.schema.categories]
        coded = [_fit_category(table.schema, settings, *each) for each in enumerate(sizes)]
        categories = tuple(filter(None, coded))
        return cls(
            dense=DenseBlock(numbers, categories) if numbers or categories else None,
            uncoded=tuple(slot for slot, category in enumerate(coded) if category is None),
            texts=tuple(_fit_text(table.schema, settings, texts) for texts in table.texts),
        )

    def __call__(self, table: Table, n_jobs: int | None = None) -> Points:
        if table.schema.form == "objects":
            return cast(Objects, table.originals)
        first = self.dense(table, n_jobs) if self.dense else table.numbers
        if self.sparse:
            first = self.sparse(first)
        for mapping in self.maps:
            unmapped, first = first, mapping(first, n_jobs)
        if not (self.uncoded or self.texts or self.forest):
            return first
        parts: list[Points] = [first] if first.shape[1] else []
        if self.uncoded:
            parts.append(np.stack([table.codes[slot] for slot in self.uncoded], 1, dtype=float))
        for tf_idf, texts in zip(self.texts, table.texts, strict=True):
            parts.append(tf_idf(texts) if tf_idf else Strings.of(texts.tolist()))
        if self.forest:
            parts.append(self.forest(unmapped, n_jobs))
        return parts[0] if len(parts) == len(self.texts) == 1 else Parts(tuple(parts))

    @property
    def numbers(self) -> Numbers | None:
        return self.dense.numbers if self.dense else None

    def with_summary(self, summary: Summary, fills: bool) -> Encoder:
        """This encoder, filling blanks by another summary."""
        numbers = Numbers(self.numbers.scaling if self.numbers else None, summary, fills)
        return replace(self, dense=DenseBlock(numbers, self.dense.categories if self.dense else ()))

    def dense_sources(self, schema: Schema) -> Ints:
        """The input column behind each column of the first part, before any map."""
        quantities = np.asarray(schema.quantities, dtype=np.int64)
        if self.dense is None:
            return quantities
        places = [schema.categories[category.slot] for category in self.dense.categories]
        coded = np.repeat(np.array(places, dtype=np.int64), self.dense.widths[1:])
        return np.concatenate([quantities[self.numbers.slots], coded]) if self.numbers else coded


def resolve_scale(schema: Schema, settings: FeatureSettings) -> str | Floats | None:
    """The name of the scaling in force, or a divisor for each number column."""
    scale = settings.scale
    if settings.metric == "gower":
        if schema.form == "sparse":
            raise ValueError(
                "The gower metric needs dense rows. Use manhattan with scale='minmax'."
            )
        return "minmax"
    if isinstance(scale, str) and scale == "auto":
        if schema.form != "frame" or not schema.quantities or settings.metric == "haversine":
            return None
        return (
            "standard" if schema.places(Role.CATEGORY, Role.ORDERED, Role.DATE, Role.TEXT) else None
        )
    if scale is not None and settings.metric in ("precomputed", "haversine"):
        raise ValueError(f"The {settings.metric} metric needs its values unscaled. Use scale=None.")
    if scale is None or isinstance(scale, str):
        return scale
    return _divisors(np.asarray(scale), schema)


def _divisors(given: Array, schema: Schema) -> Floats:
    if given.ndim != 1 or given.dtype.kind not in "fiu":
        raise ValueError("scale must be a name, None, or a list with a divisor for each column.")
    wanted = len(schema.quantities)
    if given.shape == (schema.width,):
        given = given[schema.quantities]
    if given.shape != (wanted,):
        raise ValueError(f"scale has {given.size} divisors, but X has {wanted} number columns.")
    divisors = given.astype(np.float64)
    if not (np.isfinite(divisors) & (divisors > 0)).all():
        raise ValueError("Each divisor in scale must be a finite number above 0.")
    return divisors


def gower_share(schema: Schema) -> float:
    """What one column weighs in Gower's mean."""
    return 1 / _columns_in_use(schema)


def _columns_in_use(schema: Schema) -> int:
    return len(schema.quantities) + len(schema.categories) + len(schema.places(Role.TEXT))


def _fit_numbers(
    table: Table,
    settings: FeatureSettings,
    scale: str | Floats | None,
    summary: Summary | None,
    n_jobs: int | None,
) -> Numbers | None:
    numbers = table.numbers
    if not numbers.shape[1]:
        return None
    plain = table.schema.form == "array" and scale is None and summary is None
    if plain and not (settings.fills_blanks and has_blanks(numbers)):
        return None
    summary = summary or Summary.of(numbers, n_jobs)
    if scale is None:
        return Numbers(None, summary, settings.fills_blanks)
    if settings.metric == "gower":
        scale = or_one(summary.high - summary.low) / gower_share(table.schema)
    scaling = fit_scaling(scale, summary, numbers, settings.ignores_shifts, n_jobs)
    return Numbers(scaling, summary, settings.fills_blanks)


def _fit_category(
    schema: Schema, settings: FeatureSettings, slot: int, levels: int
) -> Category | None:
    if settings.metric == "hamming":
        return Category.numbered(slot, levels)
    if levels > MOST_CODED_LEVELS:
        return None
    if settings.metric == "gower":
        return Category.mismatch(slot, levels, gower_share(schema))
    return (Category.effect if settings.encoding == "effect" else Category.one_hot)(slot, levels)


def _fit_text(schema: Schema, settings: FeatureSettings, texts: Array) -> TfIdf | None:
    if settings.metric in EDIT_METRICS:
        return None
    alone = _columns_in_use(schema) == 1
    asks_for_vectors = alone and not (settings.metric_is_open or settings.metric == "gower")
    if is_prose(texts) or (asks_for_vectors and settings.metric == "cosine"):
        return TfIdf.fit(texts)
    if asks_for_vectors:
        raise ValueError(
            f"The {settings.metric} metric compares numbers, but X holds short strings. "
            f"Use {' or '.join(EDIT_METRICS)}."
        )
    return None
