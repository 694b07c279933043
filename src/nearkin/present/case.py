"""Some queries, the model that answered them, and what it found: all that the views draw on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nearkin.arrays import Array, Bools, Floats, Ints, is_from
from nearkin.features import Role
from nearkin.features.inputs import read_queries
from nearkin.features.table import Originals
from nearkin.kernels.votes import SETTLERS
from nearkin.model import Model
from nearkin.present.findings import Findings
from nearkin.uncertainty.impartial import judges
from nearkin.voting import Voters
from nearkin.voting.labels import check_same_kind, encode_outputs

#: With more classes than this, an explanation's `votes` leaves out those that got none.
MOST_CLASSES_IN_FULL = 100


@dataclass(frozen=True, eq=False)
class Case:
    model: Model
    output: int
    kept: Ints | None  # if the model is an excerpt of a sharded one, the number of each row there
    judges: tuple[Model, ...]  # the model; for its own rows, those that never learned their labels
    # The rest has an item for each query.
    judged_by: Ints
    numbers: Ints
    ids: Array | None
    truth: Array | None  # an item of None is a label that is unknown
    originals: Originals
    findings: Findings

    @classmethod
    def of_new_rows(
        cls, model: Model, X: Any, first_row: int, output: int, n_jobs: int | None
    ) -> Case:
        # The values are read when they are shown, by when the caller may have changed X.
        table = read_queries(model.features.schema, X, first_row, n_jobs, own=True)
        points = model.features.transform(table, n_jobs)
        model, kept = model.excerpt(points, output)
        findings = Findings.gather(model, points, output, n_jobs)
        numbers = first_row + np.arange(len(table))
        queries = np.zeros_like(numbers), numbers, table.ids, None, table.originals, findings
        return cls(model, output, kept, (model,), *queries)

    @classmethod
    def of_own_rows(cls, model: Model, output: int, n_jobs: int | None) -> Case:
        """Each training row, answered by the others."""
        features, voters = model.features, model.outputs[output]
        originals, panel = features.originals, list(judges(model, n_jobs))
        judged_by, parts = np.empty(len(model), np.int64), []
        for number, (judge, rows) in enumerate(panel):
            judged_by[rows] = number
            parts.append((rows, Findings.gather(judge, None, output, n_jobs).of_queries(rows)))
        queries = judged_by, np.arange(len(model)), features.ids, voters.classes[voters.labels]
        models = tuple(judge.model for judge in panel)
        return cls(model, output, None, models, *queries, originals, Findings.merge(parts))

    def __len__(self) -> int:
        return len(self.numbers)

    def of_queries(self, queries: Ints) -> Case:
        return replace(
            self,
            judged_by=self.judged_by[queries],
            numbers=self.numbers[queries],
            ids=None if self.ids is None else self.ids[queries],
            truth=None if self.truth is None else self.truth[queries],
            originals=self.originals[queries],
            findings=self.findings.of_queries(queries),
        )

    @property
    def voters(self) -> Voters:
        return self.model.outputs[self.output]

    @property
    def predictions(self) -> Array:
        return self.voters.classes[self.findings.winners]

    @property
    def is_labelled(self) -> Bools:
        if self.truth is None or self.truth.dtype != object:
            return np.full(len(self), self.truth is not None)
        return np.asarray(np.not_equal(self.truth, np.array(None)))

    @property
    def is_wrong(self) -> Bools:
        return np.asarray(self.is_labelled & (self.truth != self.predictions))

    @property
    def novelty(self) -> Floats:
        return self.model.spacing.novelty(self.findings.nearest)

    @property
    def tied_classes(self) -> Bools:
        """(queries, classes). None is marked where it is expected costs that tied."""
        shares = self.findings.shares
        by_cost = self.model.votes[self.output].settings.cost is not None
        is_tie = (self.findings.settlers != SETTLERS.index(None)) & (not by_cost)
        return np.asarray(is_tie[:, None] & (shares == shares.max(axis=1, keepdims=True)))

    @property
    def neighbors_shares(self) -> Floats:
        """(queries, classes): the vote before an ensemble's network has its say."""
        lines, shares = self.findings.listing.lines, np.zeros_like(self.findings.shares)
        np.add.at(shares, (lines.queries, self.voters.labels[lines.rows]), lines.weights)
        return shares

    def numbers_of(self, rows: Ints) -> Ints:
        return rows if self.kept is None else self.kept[rows]

    def ids_of(self, rows: Ints) -> Array:
        ids = self.model.features.ids
        return self.numbers_of(rows) if ids is None else ids[rows]

    def labels_of(self, rows: Ints) -> Array:
        return self.voters.classes[self.voters.labels[rows]]


def id_name(model: Model) -> str:
    """What the names of the training rows are called."""
    columns = model.features.schema.listed
    return next((column.name for column in columns if column.role == Role.ID), "row")


def read_truth(y: Any, model: Model, output: int, rows: int) -> Array:
    """The true labels for one output, from all the columns of labels or from just that one.

    A null in a Polars series is a label that is unknown.
    """
    if is_from("polars", "Series", y) and y.has_nulls() and len(y) == rows:
        truth, known = np.full(rows, None), y.drop_nulls()
        if len(known):
            truth[y.is_not_null().to_numpy()] = read_truth(known, model, output, len(known))
        return truth
    columns = encode_outputs(y)
    classes, codes = columns[output if len(columns) == len(model.outputs) else 0]
    if len(columns) not in (1, len(model.outputs)) or len(codes) != rows:
        raise ValueError(f"y must hold one label for each of the {rows} rows.")
    check_same_kind(classes, model.outputs[output].classes)
    return classes[codes]
