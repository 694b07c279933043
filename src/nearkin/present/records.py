"""From the arrays of a case to an `Explanation` for each of its queries."""

from collections.abc import Iterator
from typing import Any

from nearkin.arrays import Array, Floats
from nearkin.kernels.votes import SETTLERS
from nearkin.present.case import MOST_CLASSES_IN_FULL, Case, id_name
from nearkin.present.citations import Citations
from nearkin.present.explanation import Blend, ClassTie, Explanation, Neighbor, RowTie
from nearkin.present.originals import cells_of
from nearkin.present.wording import describe_method
from nearkin.voting.labels import as_objects


def records_of(case: Case) -> Iterator[Explanation]:
    """The case must be small, as for `Citations`."""
    findings, features, cited = case.findings, case.model.features, Citations.of(case)
    lines, places, names, shares = cited.lines, cited.places, cited.names, cited.shares
    cells = cells_of(features, cited.originals, places)
    neighbors = list(
        map(
            Neighbor,
            case.numbers_of(lines.rows).tolist(),
            _listed(case.ids_of(lines.rows)),
            _listed(case.labels_of(lines.rows)),
            lines.distances.tolist(),
            lines.weights.tolist(),
            lines.counts.tolist(),
            _by_name(names, [cells[row] for row in cited.which.tolist()]),
            [None] * len(lines.rows) if shares is None else _by_name(names, shares.tolist()),
            strict=True,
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
        map(neighbors.__getitem__, map(slice, starts, starts[1:], strict=False)),
        (neighbors[place] if place >= 0 else None for place in cited.rivals.tolist()),
        _row_ties(case),
        _class_ties(case),
        _blends(case),
        [describe_method(case.model, case.output)] * len(case),
        [id_name(case.model)] * len(case),
        strict=True,
    )


def _row_ties(case: Case) -> Iterator[RowTie | None]:
    rule, findings = case.model.vote_settings.ties, case.findings
    for rows, places in zip(
        findings.tied_rows.tolist(), findings.tied_places.tolist(), strict=True
    ):
        yield RowTie(None if rule == "first" else rows, places, rule) if rows > places else None


def _class_ties(case: Case) -> Iterator[ClassTie | None]:
    for settler, tied in zip(case.findings.settlers.tolist(), case.tied_classes, strict=True):
        rule = SETTLERS[settler]
        yield ClassTie(_listed(case.voters.classes[tied]), rule) if rule else None


def _blends(case: Case) -> list[Blend | None]:
    if case.model.ensemble is None:
        return [None] * len(case)
    halves = (_by_class(case, shares) for shares in (case.findings.network, case.neighbors_shares))
    return [Blend(float(case.model.ensemble.part), *both) for both in zip(*halves, strict=True)]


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
