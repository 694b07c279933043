"""What `Explanation.to_dict` holds, as JSON for many queries at once, straight from the arrays."""

import json

import numpy as np
import polars as pl

from nearkin.arrays import Array, Bools, Floats
from nearkin.kernels.votes import SETTLERS
from nearkin.present.case import MOST_CLASSES_IN_FULL, Case
from nearkin.present.citations import Citations
from nearkin.present.frames import series_of, values_frame
from nearkin.present.json_text import groups, objects, or_null, records, values
from nearkin.present.records import records_of
from nearkin.present.text import as_json
from nearkin.voting.labels import as_objects


def json_lines(case: Case) -> pl.Series:
    """One text for each query. The case must be small, as for `Citations`."""
    features, findings = case.model.features, case.findings
    if features.schema.form in ("sparse", "objects") or features.metric.name == "precomputed":
        # These have no table of values with the same columns for every query.
        return pl.Series([json.dumps(one.to_dict(), allow_nan=False) for one in records_of(case)])
    cited, listed = Citations.of(case), findings.listing.lines.queries
    own = values_frame(features, case.originals, cited.places)
    theirs = values_frame(features, cited.originals, cited.places)
    neighbors = _neighbors(case, cited, theirs)
    return objects(
        {
            "query": _texts(case.numbers),
            "id": _texts(case.ids),
            "prediction": _texts(case.voters.classes, findings.winners),
            "truth": _texts(case.truth),
            "wrong": or_null(values(pl.Series(case.is_wrong)), case.is_labelled),
            "confidence": _texts(findings.confidence),
            "novelty": _texts(case.novelty),
            "votes": _votes(case, findings.shares),
            "values": records(own),
            "neighbors": groups(neighbors[: len(listed)], listed, len(case)),
            "rival": _rivals(cited, neighbors, own, theirs),
            "row_tie": _row_ties(case),
            "class_tie": _class_ties(case),
            "ensemble": _blends(case),
        }
    )


def _texts(items: Array | None, chosen: Array | None = None) -> pl.Series | str:
    if items is None:
        return "null"
    texts = values(series_of("", items))
    return texts if chosen is None else texts.gather(chosen)


def _neighbors(case: Case, cited: Citations, theirs: pl.DataFrame) -> pl.Series:
    """One for each line. What belongs to a row is spelled once, however often it is cited."""
    lines, shares = cited.lines, cited.shares
    table = None if shares is None else pl.DataFrame(shares, cited.names, orient="row")
    return objects(
        {
            "id": _texts(case.ids_of(cited.rows), cited.which),
            "row": _texts(case.numbers_of(cited.rows), cited.which),
            "label": _texts(case.voters.classes, case.voters.labels[lines.rows]),
            "distance": _texts(lines.distances),
            "weight": _texts(lines.weights),
            "count": _texts(lines.counts),
            "values": records(theirs).gather(cited.which),
            "contributions": "null" if table is None else records(table),
        }
    )


def _rivals(
    cited: Citations, neighbors: pl.Series, own: pl.DataFrame, theirs: pl.DataFrame
) -> pl.Series:
    lines = np.maximum(cited.rivals, 0)
    differs = _differing(own, theirs[cited.which[lines]])
    shares = np.zeros(differs.shape) if cited.shares is None else cited.shares[lines]
    ranked = np.argsort(-shares, axis=1, kind="stable")
    queries, ranks = np.take_along_axis(differs, ranked, axis=1).nonzero()
    names = groups(values(pl.Series(cited.names)).gather(ranked[queries, ranks]), queries, len(own))
    rivals = neighbors.gather(lines).str.strip_suffix("}") + ',"differences":' + names + "}"
    return or_null(rivals, cited.rivals >= 0)


def _differing(ours: pl.DataFrame, theirs: pl.DataFrame) -> Bools:
    """As `differ`, for every cell."""

    def unlike(one: pl.Series, other: pl.Series) -> pl.Series:
        if one.dtype.is_numeric() and other.dtype.is_numeric():
            one, other = (side.cast(pl.Float64).fill_nan(None) for side in (one, other))
            return one.ne_missing(other)
        if one.dtype == other.dtype:
            return one.ne_missing(other)
        return values(one).str.strip_chars('"') != values(other).str.strip_chars('"')

    return np.column_stack([cells.to_numpy() for cells in map(unlike, ours, theirs, strict=True)])


def _votes(case: Case, shares: Floats) -> pl.Series:
    names = [str(as_json(label)) for label in as_objects(case.voters.classes)]
    if len(names) <= MOST_CLASSES_IN_FULL:
        return records(pl.DataFrame(shares, names, orient="row"))
    queries, classes = shares.nonzero()
    keys = values(pl.Series(names)).gather(classes)
    return groups(keys + ":" + _texts(shares[queries, classes]), queries, len(case), "{}")


def _row_ties(case: Case) -> pl.Series:
    rule, findings = case.model.vote_settings.ties, case.findings
    rows = "null" if rule == "first" else _texts(findings.tied_rows)
    ties = objects({"rows": rows, "places": _texts(findings.tied_places), "rule": f'"{rule}"'})
    return or_null(ties, findings.tied_rows > findings.tied_places)


def _class_ties(case: Case) -> pl.Series:
    settlers, (queries, classes) = case.findings.settlers, case.tied_classes.nonzero()
    tied = groups(values(series_of("", case.voters.classes)).gather(classes), queries, len(case))
    ties = objects({"classes": tied, "rule": values(pl.Series(SETTLERS)).gather(settlers)})
    return or_null(ties, settlers != SETTLERS.index(None))


def _blends(case: Case) -> pl.Series | str:
    if case.model.ensemble is None:
        return "null"
    return objects(
        {
            "part": json.dumps(float(case.model.ensemble.part)),
            "network": _votes(case, case.findings.network),
            "neighbors": _votes(case, case.neighbors_shares),
        }
    )
