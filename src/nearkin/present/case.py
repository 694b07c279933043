"""Some queries, the model that answered them, and what it found: all that the views draw on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.features import Role
from nearkin.features.inputs import read_queries
from nearkin.features.table import Originals
from nearkin.metrics import Points, take
from nearkin.model import Model
from nearkin.present.findings import Findings
from nearkin.voting import Voters
from nearkin.voting.labels import check_same_kind, encode_outputs


@dataclass(frozen=True, eq=False)
class Case:
    model: Model
    output: int
    training_ids: Array | None
    kept: Ints | None  # if the model is an excerpt of a sharded one, the number of each row there
    # The rest has an item for each query.
    numbers: Ints
    ids: Array | None
    truth: Array | None
    originals: Originals
    points: Points
    findings: Findings

    @classmethod
    def open(
        cls,
        model: Model,
        X: Any,
        truth: Any,
        ids: Any,
        training_ids: Any,
        first_row: int,
        output: int,
        n_jobs: int | None,
    ) -> Case:
        model.check_output(output)
        features, voters = model.features, model.outputs[output]
        training_ids = _one_each("training_ids", training_ids, len(model), None)
        if X is None:
            points, originals = model.rows.points, features.originals
            own_ids = training_ids = _row_names(model, training_ids, None)
            labels, kept = voters.classes[voters.labels], None
        else:
            # The values are read when they are shown, by when the caller may have changed X.
            table = read_queries(features.schema, X, first_row, n_jobs, own=True)
            originals, own_ids, labels = table.originals, table.ids, None
            points = features.transform(table, n_jobs)
            model, kept = model.excerpt(points, output)
            training_ids = _row_names(model, training_ids, kept)
        findings = Findings.gather(model, None if X is None else points, output, n_jobs)
        total = len(findings.winners)
        labels = labels if truth is None else read_truth(truth, model, output, total)
        ids, numbers = _one_each("ids", ids, total, own_ids), first_row + np.arange(total)
        queries = numbers, ids, labels, originals, points, findings
        return cls(model, output, training_ids, kept, *queries)

    def __len__(self) -> int:
        return len(self.numbers)

    def of_queries(self, queries: Ints) -> Case:
        return replace(
            self,
            numbers=self.numbers[queries],
            ids=None if self.ids is None else self.ids[queries],
            truth=None if self.truth is None else self.truth[queries],
            originals=self.originals[queries],
            points=take(self.points, queries),
            findings=self.findings.of_queries(queries),
        )

    @property
    def voters(self) -> Voters:
        return self.model.outputs[self.output]

    @property
    def predictions(self) -> Array:
        return self.voters.classes[self.findings.winners]

    @property
    def novelty(self) -> Floats:
        return self.model.spacing.novelty(self.findings.nearest)

    def numbers_of(self, rows: Ints) -> Ints:
        return rows if self.kept is None else self.kept[rows]

    def ids_of(self, rows: Ints) -> Array:
        return self.numbers_of(rows) if self.training_ids is None else self.training_ids[rows]

    def labels_of(self, rows: Ints) -> Array:
        return self.voters.classes[self.voters.labels[rows]]


def _row_names(model: Model, given: Array | None, kept: Ints | None) -> Array | None:
    if given is None:
        return model.features.ids
    return given if kept is None else given[kept]


def id_name(model: Model) -> str:
    """What the names of the training rows are called."""
    columns = model.features.schema.listed
    return next((column.name for column in columns if column.role == Role.ID), "row")


def read_truth(y: Any, model: Model, output: int, rows: int) -> Array | None:
    """The true labels for one output, from all the columns of labels or from just that one."""
    if y is None:
        return None
    columns = encode_outputs(y)
    classes, codes = columns[output if len(columns) == len(model.outputs) else 0]
    if len(columns) not in (1, len(model.outputs)) or len(codes) != rows:
        raise ValueError(f"y must hold one label for each of the {rows} rows.")
    check_same_kind(classes, model.outputs[output].classes)
    return classes[codes]


def _one_each(name: str, given: Any, rows: int, default: Array | None) -> Array | None:
    if given is None:
        return default
    items = np.array(given)
    if items.shape != (rows,):
        raise ValueError(f"{name} must hold one value for each of the {rows} rows.")
    return items
