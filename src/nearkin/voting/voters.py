"""The training rows as the vote sees them: a class and a weight for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, Floats, Ints
from nearkin.growing import appended
from nearkin.voting.labels import Labels, check_same_kind, encode_labels, encode_outputs

_UNWEIGHTED = np.empty(0)


@dataclass(frozen=True, eq=False)
class Voters:
    """For one output. A shard may list only some rows, with the sizes and masses of them all."""

    classes: Array
    codes: Array  # for each row, its place in `classes`; one byte each where that is enough
    weights: Floats  # for each row; empty if all are 1
    sizes: Ints  # for each class, its rows of a weight above 0
    masses: Floats  # for each class, the summed weight of its rows

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def labels(self) -> Ints:
        """The codes in a type that is safe for arithmetic. Fit and predict do without it."""
        return self.codes.astype(np.int64)

    @classmethod
    def of(cls, labels: Labels, weights: Floats = _UNWEIGHTED) -> Voters:
        classes, codes = labels
        sizes = np.bincount(codes[weights > 0] if len(weights) else codes, minlength=len(classes))
        masses = np.bincount(codes, weights, len(classes)) if len(weights) else sizes
        return cls(classes, _narrowed(codes, classes), weights, sizes, masses.astype(np.float64))

    def take(self, rows: Ints) -> Voters:
        """Only these rows, as for a fold. Every class keeps its number."""
        weights = self.weights[rows] if len(self.weights) else self.weights
        return Voters.of(Labels(self.classes, self.codes[rows]), weights)

    def listing(self, codes: Array, weights: Floats) -> Voters:
        """Other rows, under these sizes and masses."""
        return replace(self, codes=_narrowed(codes, self.classes), weights=weights)

    def left_out(self, rows: slice | Ints) -> Ints:
        """The class that shrinks when each of these rows is left out; -1 for a row of weight 0."""
        labels = self.codes[rows].astype(np.int64)
        return np.where(self.weights[rows] > 0, labels, -1) if len(self.weights) else labels

    def with_classes(self, classes: Array) -> Voters:
        """The same rows, knowing these classes too. The rows are renumbered only if need be."""
        check_same_kind(classes, self.classes)
        found = np.searchsorted(self.classes[:-1], classes)
        if (self.classes[found] == classes).all():
            return self
        every = np.union1d(self.classes, classes)
        places = np.searchsorted(every, self.classes)
        sizes, masses = np.zeros(len(every), np.int64), np.zeros(len(every))
        sizes[places], masses[places] = self.sizes, self.masses
        codes = self.codes if places[-1] == len(places) - 1 else places[self.codes]
        return Voters(every, _narrowed(codes, every), self.weights, sizes, masses)

    def extended(self, more: Voters) -> Voters:
        """These rows and then those, which may bring new classes."""
        old = self.with_classes(more.classes)
        places = np.searchsorted(old.classes, more.classes)
        sizes, masses = old.sizes.copy(), old.masses.copy()
        sizes[places] += more.sizes
        masses[places] += more.masses
        weights = old.weights
        if len(weights) or len(more.weights):
            weights = appended(old._every_weight(), more._every_weight())
        codes = appended(old.codes, _narrowed(places, old.classes)[more.codes])
        return Voters(old.classes, codes, weights, sizes, masses)

    def _every_weight(self) -> Floats:
        return self.weights if len(self.weights) else np.ones(len(self))


def _narrowed(codes: Array, classes: Array) -> Array:
    return codes.astype(np.uint8 if len(classes) <= 256 else np.uint32, copy=False)


def read_voters(
    y: Any, sample_weight: ArrayLike | None, rows: int | None, classes: Any = None
) -> list[Voters]:
    """The voters for each column of `y`. `classes` may name more than those that occur."""
    outputs = encode_outputs(y)
    if rows is not None:
        check_count(len(outputs[0].codes), rows)
    weights = read_row_weights(sample_weight, len(outputs[0].codes))
    voters = [Voters.of(labels, weights) for labels in outputs]
    if classes is None:
        return voters
    pairs = zip(voters, classes if len(voters) > 1 else [classes], strict=True)
    return [one.with_classes(encode_labels(named).classes) for one, named in pairs]


def check_count(labels: int, rows: int) -> None:
    if labels != rows:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"X has {rows} rows, and y has {labels}."
        )


def read_row_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return _UNWEIGHTED
    weights = np.array(sample_weight, np.float64)
    if weights.shape not in ((), (rows,)):
        raise ValueError(
            f"sample_weight must hold one number for each of the {rows} rows, "
            f"but has shape {weights.shape}."
        )
    weights = np.full(rows, weights)
    (bad,) = (~np.isfinite(weights) | (weights < 0)).nonzero()
    if len(bad):
        raise ValueError(
            f"sample_weight is {weights[bad[0]]} in row {bad[0]}. Negative values in data passed "
            "as weights, NaN and infinity have no meaning: use 0 to leave a row out."
        )
    return weights


def check_voters(outputs: Sequence[Voters], rows: int) -> None:
    """Refuse voters that would send the vote's kernel out of bounds, or that disagree."""
    if not outputs or not all(_is_sound(voters, outputs[0].weights, rows) for voters in outputs):
        raise ValueError("The labels do not match the training rows.")


def _is_sound(voters: Voters, weights: Floats, rows: int) -> bool:
    classes, labels = voters.classes, voters.codes
    arrays = (voters.sizes, voters.weights, voters.masses)
    return bool(
        [array.dtype.name for array in arrays] == ["int64", "float64", "float64"]
        and classes.shape == voters.sizes.shape == voters.masses.shape == (classes.size,)
        and labels.shape == (rows,)
        and labels.dtype in (np.uint8, np.uint32)
        and labels.max() < len(classes)
        and weights.shape in ((0,), (rows,))
        and np.array_equal(voters.weights, weights)
        and ((weights >= 0) & (weights < np.inf)).all()
        and np.array_equal(voters.sizes, (own := Voters.of(Labels(classes, labels), weights)).sizes)
        and np.allclose(voters.masses, own.masses, atol=0)
        and (classes[:-1] < classes[1:]).all()
    )


def alike(outputs: Sequence[Voters]) -> Array:
    """A number for each row, shared only by rows that vote alike in every output."""
    tags, weights = outputs[0].codes, outputs[0].weights
    others = [voters.codes for voters in outputs[1:]]
    if len(weights):
        others.append(np.unique(weights, return_inverse=True)[1])
    bound = len(outputs[0].classes)
    for codes in others:
        span = int(codes.max()) + 1
        if bound * span > 2**62:
            tags, bound = np.unique(tags, return_inverse=True)[1], len(tags)
        tags, bound = tags.astype(np.int64) * span + codes, bound * span
    return tags
