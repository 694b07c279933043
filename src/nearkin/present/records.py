"""From the arrays of a case to an `Explanation` for each of its queries."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.votes import SETTLERS
from nearkin.present.case import Case, id_name
from nearkin.present.contributions import column_shares
from nearkin.present.explanation import Blend, ClassTie, Explanation, Neighbor, RowTie
from nearkin.present.listing import Lines
from nearkin.present.originals import cells_of, column_names, used_columns
from nearkin.present.wording import describe_method
from nearkin.voting.labels import as_objects

#: With more classes than this, `votes` leaves out those that got none.
MOST_CLASSES_IN_FULL = 100


def records_of(case: Case) -> Iterator[Explanation]:
    """The values of all the rows that the case cites are read at once, so keep it small."""
    findings, features = case.findings, case.model.features
    cited, rival_places = _cited(case)
    originals = features.originals[cited.rows]
    places = used_columns(features, case.originals, originals)
    names = column_names(features, places)
    shares = column_shares(features, case.originals[cited.queries], originals, places)
    neighbors = list(
        map(
            Neighbor,
            case.numbers_of(cited.rows).tolist(),
            _listed(case.ids_of(cited.rows)),
            _listed(case.labels_of(cited.rows)),
            cited.distances.tolist(),
            cited.weights.tolist(),
            cited.counts.tolist(),
            _by_name(names, cells_of(features, originals, places)),
            [None] * len(cited.rows) if shares is None else _by_name(names, shares.tolist()),
        )
    )
    starts = findings.listing.starts.tolist()
    yield from map(
        Explanation,
        case.numbers.tolist(),
        _listed(case.ids, len(case)),
        _by_name(names, cells_of(features, case.originals, places)),
        _listed(case.predictions),
        _listed(case.truth, len(case)),
        findings.confidence.tolist(),
        case.novelty.tolist(),
        _by_class(case, findings.shares),
        map(neighbors.__getitem__, map(slice, starts, starts[1:])),
        (neighbors[place] if place >= 0 else None for place in rival_places.tolist()),
        _row_ties(case),
        _class_ties(case),
        _blends(case),
        [describe_method(case.model, case.output)] * len(case),
        [id_name(case.model)] * len(case),
    )


def _cited(case: Case) -> tuple[Lines, Ints]:
    """The listed rows and then the rivals, and for each query the place of its rival or -1."""
    lines, rivals = case.findings.listing.lines, case.findings.rivals
    having = np.flatnonzero(rivals.rows >= 0)
    is_rival = lines.rows == rivals.rows[lines.queries]
    weights = np.bincount(lines.queries, is_rival * lines.weights / lines.counts, len(case))
    more = having, rivals.rows[having], rivals.distances[having], weights[having], having * 0 + 1
    places = np.full(len(case), -1)
    places[having] = len(lines.rows) + np.arange(len(having))
    return Lines._make(map(np.concatenate, zip(lines, more, strict=True))), places


def _row_ties(case: Case) -> Iterator[RowTie | None]:
    rule, findings = case.model.vote_settings.ties, case.findings
    for rows, places in zip(
        findings.tied_rows.tolist(), findings.tied_places.tolist(), strict=True
    ):
        yield RowTie(None if rule == "first" else rows, places, rule) if rows > places else None


def _class_ties(case: Case) -> list[ClassTie | None]:
    findings, by_cost = case.findings, case.model.votes[case.output].settings.cost is not None
    ties: list[ClassTie | None] = [None] * len(case)
    for query in np.flatnonzero(findings.settlers != SETTLERS.index(None)).tolist():
        shares = findings.shares[query]
        tied = [] if by_cost else _listed(case.voters.classes[shares == shares.max()])
        ties[query] = ClassTie(tied, str(SETTLERS[findings.settlers[query]]))
    return ties


def _blends(case: Case) -> list[Blend | None]:
    ensemble, lines = case.model.ensemble, case.findings.listing.lines
    if ensemble is None:
        return [None] * len(case)
    own = np.zeros_like(case.findings.shares)
    np.add.at(own, (lines.queries, case.voters.labels[lines.rows]), lines.weights)
    halves = zip(_by_class(case, ensemble.shares(case.points)), _by_class(case, own), strict=True)
    return [Blend(float(ensemble.part), *half) for half in halves]


def _by_class(case: Case, shares: Floats) -> list[dict[Any, float]]:
    classes = as_objects(case.voters.classes)
    if len(classes) <= MOST_CLASSES_IN_FULL:
        return _by_name(classes.tolist(), shares.tolist())
    return [
        dict(zip(classes[row > 0].tolist(), row[row > 0].tolist(), strict=True)) for row in shares
    ]


def _by_name(names: list[Any], rows: list[list[Any]]) -> list[dict[Any, Any]]:
    return [dict(zip(names, row, strict=False)) for row in rows]


def _listed(items: Array | None, count: int = 0) -> list[Any]:
    return [None] * count if items is None else as_objects(items).tolist()
