"""The training rows that some explanations cite, with their values and their columns' shares."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.features.table import Originals
from nearkin.present.case import Case
from nearkin.present.contributions import column_shares
from nearkin.present.listing import Lines
from nearkin.present.originals import column_names, used_columns

_MOST_CELLS = 2**28


class Citations(NamedTuple):
    lines: Lines  # those of the listing, and then one for each rival
    rivals: Ints  # for each query, the line of its rival, or -1
    rows: Ints  # every row that is cited, once
    which: Ints  # for each line, its place in `rows`
    originals: Originals  # of `rows`
    places: Ints  # of the columns that are shown
    names: list[str]
    shares: Floats | None  # (lines, places)

    @classmethod
    def of(cls, case: Case) -> Citations:
        """It takes memory for every cell of every line, so keep the case small."""
        features, (lines, rivals) = case.model.features, _with_rivals(case)
        rows, which = np.unique(lines.rows, return_inverse=True)
        originals = features.originals[rows]
        places = used_columns(features, case.originals, originals)
        check_size(len(which), len(places))
        shares = np.empty((len(which), len(places)))
        cited = lines, rivals, rows, which, originals, places, column_names(features, places)
        for number, judge in enumerate(case.judges):
            own = np.flatnonzero(case.judged_by[lines.queries] == number)
            pairs = lines.queries[own], which[own]
            found = column_shares(judge.features, case.originals, originals, pairs, places)
            if found is None:
                return cls(*cited, None)
            shares[own] = found
        return cls(*cited, shares)


def check_size(rows: int, columns: int) -> None:
    if rows * columns > _MOST_CELLS:
        raise ValueError(
            f"The values of {rows:,} rows in {columns:,} columns would take over 2 GiB. "
            "Take a slice of the explanations first."
        )


def _with_rivals(case: Case) -> tuple[Lines, Ints]:
    lines, rivals = case.findings.listing.lines, case.findings.rivals
    having = np.flatnonzero(rivals.rows >= 0)
    is_rival = lines.rows == rivals.rows[lines.queries]
    weights = np.bincount(lines.queries, is_rival * lines.weights / lines.counts, len(case))
    rows = rivals.rows[having]
    more = having, rows, rivals.distances[having], weights[having], np.ones_like(rows)
    places = np.full(len(case), -1)
    places[having] = len(lines.rows) + np.arange(len(having))
    return Lines._make(map(np.concatenate, zip(lines, more, strict=True))), places
