"""Adds training rows to fitted features.

New rows are encoded as queries are, at a cost in proportion to their number, while that gives the
points that one fit on all rows would. Otherwise all rows are fitted again. A scaling is the
exception: it would move with every row, so it is renewed only each time that the rows double.
"""

from dataclasses import replace
from typing import Any

from nearkin.features.encoder import MOST_CODED_LEVELS
from nearkin.features.fitted import Features
from nearkin.features.inputs import read_queries
from nearkin.features.schema import Schema
from nearkin.features.summary import Summary, has_blanks
from nearkin.features.table import Originals, Table, count_originals, join_originals
from nearkin.metrics import Points

_LEARN_A_SPREAD = ("seuclidean", "mahalanobis", "gower")


def extend(features: Features, X: Any, n_jobs: int | None = None) -> tuple[Features, Points, bool]:
    """The features with X's rows added, some points, and whether those are of all rows or X's."""
    if features.settings.metric == "precomputed":
        raise ValueError("Rows cannot be added under the precomputed metric. Fit again instead.")
    table = read_queries(features.schema, X, 0, n_jobs, own=True)
    if table.codes:
        from nearkin.features.columns import read_columns, with_new_levels

        table = read_columns(
            with_new_levels(table.schema, table.originals), table.originals, 0, n_jobs
        )
    pieces = _appended(table.schema, features.pieces, table.originals)
    if _is_outgrown(features, table):
        return *_fit_again(features, table.schema, pieces, n_jobs), True
    encoder = features.encoder
    if encoder.numbers and features.scale is None and not encoder.maps:
        summary = Summary.merge([encoder.numbers.summary, Summary.of(table.numbers, n_jobs)])
        encoder = encoder.with_summary(summary, encoder.numbers.fills)
    grown = replace(features, schema=table.schema, encoder=encoder, pieces=pieces)
    return grown, features.transform(table, n_jobs), False


def _is_outgrown(features: Features, table: Table) -> bool:
    settings, encoder = features.settings, features.encoder
    if encoder.maps and settings.encoding != "autoencoder":
        return False  # the map was learned from labels, for exactly these columns
    if any(
        len(old.levels) <= MOST_CODED_LEVELS and len(new.levels) > len(old.levels)
        for old, new in zip(features.schema.listed, table.schema.listed, strict=True)
    ):
        return True
    dense = table.numbers is not None and table.schema.form != "sparse"
    blanks = dense and settings.fills_blanks and has_blanks(table.numbers)
    marked = len(encoder.numbers.marked) if encoder.numbers else 0
    if features.scale is not None or encoder.maps:
        rows = sum(count_originals(piece) for piece in features.pieces)
        doubled = (rows + len(table)).bit_length() > rows.bit_length()
        return doubled or settings.metric == "gower" or (blanks and _marks_more(features, table))
    unfilled = encoder.numbers is not None and not encoder.numbers.summary.present.all()
    learns = settings.metric in _LEARN_A_SPREAD and not settings.metric_params
    return bool(blanks or marked or unfilled or learns or any(encoder.texts))


def _marks_more(features: Features, table: Table) -> bool:
    """Whether a column that was complete until now has a blank."""
    old, new = features.summary, Summary.of(table.numbers)
    return bool(((old.present == old.rows) & (new.present < new.rows)).any())


def _fit_again(
    features: Features, schema: Schema, pieces: tuple[Originals, ...], n_jobs: int | None
) -> tuple[Features, Points]:
    originals = join_originals(schema, pieces)
    schema = schema.with_sorted_levels()
    if schema.form == "frame":
        from nearkin.features.columns import read_columns

        table = read_columns(schema, originals, 0, n_jobs)
    else:
        table = read_queries(schema, originals, 0, n_jobs)
    return Features.fit(table, features.settings, n_jobs)


def _appended(
    schema: Schema, pieces: tuple[Originals, ...], new: Originals
) -> tuple[Originals, ...]:
    """Pieces of like size are joined, as in a binary counter, so that there are always few."""
    while pieces and count_originals(pieces[-1]) <= count_originals(new):
        pieces, new = pieces[:-1], join_originals(schema, (pieces[-1], new))
    return (*pieces, new)
