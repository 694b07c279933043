"""Adds training rows to fitted features.

New rows are encoded as queries are, at a cost in proportion to their number, while that gives the
points that one fit on all rows would. Otherwise all rows are fitted again. A scaling is the
exception: it would move with every row, so it is renewed only each time that the rows double.
"""

from dataclasses import replace
from typing import Any

from nearkin.features.fitted import Features
from nearkin.features.inputs import read_originals, read_queries
from nearkin.features.schema import Schema
from nearkin.features.summary import Summary, has_blanks
from nearkin.features.table import Originals, Table, count_originals, join_originals
from nearkin.metrics import Points


def extend(features: Features, X: Any, n_jobs: int | None = None) -> tuple[Features, Points, bool]:
    """The features with X's rows added, some points, and whether those are of all rows or X's."""
    settings, schema, encoder = features.settings, features.schema, features.encoder
    if settings.metric == "precomputed":
        raise ValueError("Rows cannot be added under the precomputed metric. Fit again instead.")
    table = read_queries(schema, X, 0, n_jobs, own=True)
    pieces = _appended(schema, features.pieces, table.originals)
    if len(encoder.maps) > (settings.encoding == "autoencoder"):
        # A map learned from labels fits only these columns, so new levels stay unseen.
        grown = replace(features, encoder=features.filling_encoder, pieces=pieces)
        return grown, grown.transform(table, n_jobs), False
    if table.codes:
        from nearkin.features.columns import with_new_levels

        schema = with_new_levels(schema, table.frame)
        table = read_originals(schema, table.frame, n_jobs)
    if _needs_more_columns(features, table) or _is_stale(features, len(table)):
        whole = read_originals(schema.with_sorted_levels(), join_originals(schema, pieces), n_jobs)
        return *Features.fit(whole, settings, n_jobs), True
    if encoder.numbers and not _is_scaled(features):
        summary = Summary.merge([encoder.numbers.summary, Summary.of(table.numbers, n_jobs)])
        encoder = encoder.with_summary(summary, encoder.numbers.fills)
    grown = replace(features, schema=schema, encoder=encoder, pieces=pieces)
    return grown, encoder(table, n_jobs), False


def _needs_more_columns(features: Features, table: Table) -> bool:
    """For a new level of a coded category, or for a column's first blank or first value."""
    for slot, place in enumerate(table.schema.categories):
        grew = table.schema.listed[place].levels is not features.schema.listed[place].levels
        if grew and slot not in features.encoder.uncoded:
            return True
    if table.schema.form == "sparse" or not features.settings.fills_blanks:
        return False
    if features.encoder.numbers is None:
        return has_blanks(table.numbers)
    before, added = features.summary, Summary.of(table.numbers)
    first_blank = (before.present == before.rows) & (added.present < added.rows)
    return bool((first_blank | ((before.present == 0) & (added.present > 0))).any())


def _is_stale(features: Features, added: int) -> bool:
    """Whether what was learned from the old rows has to be learned again."""
    is_gower = features.settings.metric == "gower"
    if _is_scaled(features) and not is_gower:
        rows = sum(map(count_originals, features.pieces))
        return (rows + added).bit_length() > rows.bit_length()
    return is_gower or learns_more_than_scaling(features)


def learns_more_than_scaling(features: Features) -> bool:
    """Whether the training rows gave the value of a blank, a metric's spread or a word's rarity."""
    encoder = features.encoder
    has_marks = encoder.numbers is not None and len(encoder.numbers.marked) > 0
    learns_metric = features.learned is not None and not features.settings.metric_params
    return has_marks or learns_metric or any(encoder.texts)


def _is_scaled(features: Features) -> bool:
    return features.scale is not None or bool(features.encoder.maps)


def _appended(
    schema: Schema, pieces: tuple[Originals, ...], new: Originals
) -> tuple[Originals, ...]:
    """Pieces of like size are joined, as in a binary counter, so that there are always few."""
    while pieces and count_originals(pieces[-1]) <= count_originals(new):
        pieces, new = pieces[:-1], join_originals(schema, (pieces[-1], new))
    return (*pieces, new)
