"""Explanations as Polars frames, straight from their arrays."""

from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array, Ints
from nearkin.features import Features
from nearkin.features.table import Originals
from nearkin.kernels.votes import SETTLERS
from nearkin.present.case import Case
from nearkin.present.citations import Citations, check_size
from nearkin.present.originals import cells_of, column_names, dense_columns, used_columns


def neighbor_frame(case: Case, values: bool) -> pl.DataFrame:
    queries = case.findings.listing.lines.queries
    frame = _answers(case)[queries].hstack(_neighbors(case))
    if not values:
        return frame
    cited = Citations.of(case)
    rows = values_frame(case.model.features, cited.originals, cited.places)
    frame = frame.hstack(_prefixed("value_", rows[cited.which[: len(queries)]]))
    if cited.shares is None:
        return frame
    shares = pl.DataFrame(cited.shares[: len(queries)], cited.names, orient="row")
    return frame.hstack(_prefixed("share_", shares))


def query_frame(case: Case, values: bool) -> pl.DataFrame:
    findings, rivals = case.findings, case.findings.rivals
    name = pl.when(pl.col("count") > 1).then(pl.format("{} rows", "count")).otherwise("neighbor")
    described = pl.format("{} ({}, {})", name, "label", pl.col("distance").round_sig_figs(4))
    neighbors = (
        _neighbors(case)
        .with_columns(
            pl.col("neighbor").cast(pl.String).fill_null(""), query=findings.listing.lines.queries
        )
        .group_by("query", maintain_order=True)
        .agg(described.alias("neighbors"))
        .select(pl.col("neighbors").list.join("; "))
    )
    rival = pl.DataFrame(
        [
            series_of("rival", case.ids_of(rivals.rows)),
            series_of("rival_label", case.labels_of(rivals.rows)),
            series_of("rival_distance", rivals.distances),
        ]
    ).select(pl.when(pl.Series(rivals.rows >= 0)).then(pl.all()))
    frame = pl.concat([_answers(case), neighbors, rival], how="horizontal")
    if not values:
        return frame
    features = case.model.features
    places = used_columns(features, case.originals)
    check_size(len(case), len(places))
    return frame.hstack(_prefixed("value_", values_frame(features, case.originals, places)))


def values_frame(features: Features, originals: Originals, places: Ints) -> pl.DataFrame:
    """Some columns of rows in any form. Objects become text."""
    rows: Any = originals
    names, form = column_names(features, places), features.schema.form
    if form == "frame":
        return pl.DataFrame([rows[name] for name in names])
    if form == "strings":
        return series_of(names[0], rows).to_frame()
    if form == "objects":
        texts = [list(map(str, cells)) for cells in cells_of(features, originals, places)]
        return pl.DataFrame(texts, names, orient="row")
    return pl.DataFrame(dense_columns(rows, places), names, orient="row")


def series_of(name: str, items: Array) -> pl.Series:
    return pl.Series(name, items.tolist() if items.dtype == object else items, strict=False)


def _answers(case: Case) -> pl.DataFrame:
    columns = [series_of("query", case.numbers)]
    columns += [] if case.ids is None else [series_of("id", case.ids)]
    prediction = series_of("prediction", case.voters.classes).gather(case.findings.winners)
    if case.truth is None:
        columns.append(prediction)
    else:
        wrong = pl.Series("wrong", case.is_wrong).set(pl.Series(~case.is_labelled), None)
        columns += [series_of("truth", case.truth), prediction, wrong]
    return pl.DataFrame(columns).with_columns(
        confidence=case.findings.confidence,
        novelty=case.novelty,
        tie_settled_by=pl.Series(SETTLERS).gather(case.findings.settlers),
    )


def _neighbors(case: Case) -> pl.DataFrame:
    starts, lines = case.findings.listing
    classes = series_of("label", case.voters.classes)
    return pl.DataFrame(
        [
            series_of("rank", np.arange(len(lines.rows)) - starts[lines.queries] + 1),
            series_of("neighbor", case.ids_of(lines.rows)),
            classes.gather(case.voters.labels[lines.rows]),
            series_of("distance", lines.distances),
            series_of("weight", lines.weights),
            series_of("count", lines.counts),
        ]
    )


def _prefixed(prefix: str, frame: pl.DataFrame) -> pl.DataFrame:
    """It keeps a column called `weight` or `label` apart from ours."""
    return frame.rename(lambda name: prefix + name)
