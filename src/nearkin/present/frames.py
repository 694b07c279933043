"""Explanations as Polars frames, straight from their arrays."""

from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array
from nearkin.features import Features
from nearkin.features.table import Originals
from nearkin.kernels.votes import SETTLERS
from nearkin.present.case import Case
from nearkin.present.contributions import column_shares
from nearkin.present.originals import cells_of, column_names, dense_columns, used_columns

_MOST_CELLS = 2**28


def neighbor_frame(case: Case, values: bool) -> pl.DataFrame:
    lines, features = case.findings.listing.lines, case.model.features
    frame = _answers(case)[lines.queries].hstack(_neighbors(case))
    if not values:
        return frame
    rows = features.originals[lines.rows]
    frame = frame.hstack(_values(features, rows, len(lines.rows)))
    places = used_columns(features, case.originals, rows)
    _check_size(len(lines.rows), len(places))
    shares = column_shares(features, case.originals[lines.queries], rows, places)
    names = [f"share_{name}" for name in column_names(features, places)]
    return frame if shares is None else frame.hstack(pl.DataFrame(shares, names, orient="row"))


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
            _series("rival", case.ids_of(rivals.rows)),
            _series("rival_label", case.labels_of(rivals.rows)),
            _series("rival_distance", rivals.distances),
        ]
    ).select(pl.when(pl.Series(rivals.rows >= 0)).then(pl.all()))
    frame = pl.concat([_answers(case), neighbors, rival], how="horizontal")
    return (
        frame.hstack(_values(case.model.features, case.originals, len(case))) if values else frame
    )


def _answers(case: Case) -> pl.DataFrame:
    known = case.truth is not None
    columns: dict[str, Array | None] = {
        "query": case.numbers,
        "id": case.ids,
        "truth": case.truth,
        "prediction": case.predictions,
        "wrong": np.asarray(case.truth != case.predictions) if known else None,
        "confidence": case.findings.confidence,
        "novelty": case.novelty,
    }
    frame = pl.DataFrame([_series(n, items) for n, items in columns.items() if items is not None])
    return frame.with_columns(tie_settled_by=pl.Series(SETTLERS).gather(case.findings.settlers))


def _neighbors(case: Case) -> pl.DataFrame:
    starts, lines = case.findings.listing
    classes = _series("label", case.voters.classes)
    return pl.DataFrame(
        [
            _series("rank", np.arange(len(lines.rows)) - starts[lines.queries] + 1),
            _series("neighbor", case.ids_of(lines.rows)),
            classes.gather(case.voters.labels[lines.rows]),
            _series("distance", lines.distances),
            _series("weight", lines.weights),
            _series("count", lines.counts),
        ]
    )


def _values(features: Features, originals: Originals, count: int) -> pl.DataFrame:
    """The prefix keeps a column called `weight` or `label` apart from ours."""
    rows: Any = originals
    places = used_columns(features, rows)
    _check_size(count, len(places))
    names, form = column_names(features, places), features.schema.form
    if form == "frame":
        frame = rows.select(names)
    elif form in ("array", "sparse"):
        frame = pl.DataFrame(dense_columns(rows, places), names, orient="row")
    else:
        texts = [list(map(str, cells)) for cells in cells_of(features, originals, places)]
        frame = pl.DataFrame(texts, names, orient="row")
    return pl.DataFrame(frame).select(pl.all().name.prefix("value_"))


def _series(name: str, items: Array) -> pl.Series:
    return pl.Series(name, items.tolist() if items.dtype == object else items, strict=False)


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > _MOST_CELLS:
        raise ValueError(
            f"The values of {rows:,} rows in {columns:,} columns would take over 2 GiB. "
            "Take a slice of the explanations first."
        )
