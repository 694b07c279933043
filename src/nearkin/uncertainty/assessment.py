"""Predictions together with the reasons to doubt them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.arrays import Array, Bools, Floats
from nearkin.model import Model
from nearkin.search import TIE_TOLERANCE
from nearkin.uncertainty import impartial
from nearkin.uncertainty.conformal import label_sets, thresholds
from nearkin.voting.labels import as_objects


@dataclass(frozen=True, eq=False)
class Assessment:
    """An item of each array for each query."""

    labels: Array
    confidence: Floats  # the label's share of the vote
    nearest: Floats  # the distance to the nearest training row
    shares: Floats = field(repr=False)  # (queries, classes); no columns unless asked for
    members: Bools = field(repr=False)  # the same shape: the classes in each conformal set
    min_confidence: float | None
    max_novelty: float | None
    model: Model = field(repr=False)

    @cached_property
    def novelty(self) -> Floats:
        """Above 1, a row is farther from the training rows than 95% of those are from theirs."""
        return self.model.spacing.novelty(self.nearest)

    @cached_property
    def abstained(self) -> Bools:
        """Which rows are past a limit. One that meets it but for rounding is not."""
        past = self.confidence < (self.min_confidence or 0) * (1 - TIE_TOLERANCE)
        if self.max_novelty is not None:
            past |= self.novelty > self.max_novelty * (1 + TIE_TOLERANCE)
        return past

    @property
    def predictions(self) -> Array:
        """The labels as objects, with None where the model abstains."""
        predictions = as_objects(self.labels)
        predictions[self.abstained] = None
        return predictions

    @property
    def sets(self) -> list[set[Any]]:
        """The conformal sets, as labels."""
        if not self.members.shape[1]:
            raise ValueError("Sets of labels need a coverage, such as coverage=0.9.")
        packed = np.packbits(self.members, axis=1)
        patterns = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, which = np.unique(patterns, return_index=True, return_inverse=True)
        classes = as_objects(self.model.classes)
        distinct = (set(classes[members]) for members in self.members[firsts])
        return list(map(set.copy, np.fromiter(distinct, object)[which]))


def assess(
    model: Model,
    X: Any,
    min_confidence: float | None = None,
    max_novelty: float | None = None,
    *,
    shares: bool = False,
    coverage: float | None = None,
    per_class: bool = False,
    output: int = 0,
    n_jobs: int | None = None,
) -> Assessment:
    """Predict, at no more cost than `Model.predict` until novelty or a `coverage` is asked for."""
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise ValueError(
            f"min_confidence is a share of the vote, from 0 to 1; not {min_confidence!r}."
        )
    if max_novelty is not None and not max_novelty >= 0:
        raise ValueError(f"max_novelty must be 0 or more, such as 2; not {max_novelty!r}.")
    model.check_output(output)
    bars = None if coverage is None else thresholds(model, coverage, per_class)
    answers = impartial.answers(model, X, shares or bars is not None, n_jobs)[output]
    members = np.empty((len(answers.labels), 0), bool)
    if bars is not None:
        table = None if X is None else model.features.read(X, n_jobs=n_jobs)
        members = label_sets(model, table, answers, bars, n_jobs)
    return Assessment(
        answers.labels,
        answers.confidence,
        answers.nearest,
        answers.shares,
        members,
        min_confidence,
        max_novelty,
        model,
    )
