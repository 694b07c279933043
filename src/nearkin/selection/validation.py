"""Which rows are held out, and which rows answer for them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Bools, Floats, Ints
from nearkin.features import Table
from nearkin.selection.folds import Folds, accidental_copies, number_groups
from nearkin.voting import Labels, Voters, VoteSettings, for_each_output
from nearkin.voting.priors import class_weights

_LEARNING_FOLDS = 4


class Split(NamedTuple):
    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Validation:
    """Test rows are never among the `train` rows from which their distance is learned.

    Under leave-one-out that is all that `train` is for: the neighbours of a test row may be any
    rows but itself and its `copies`, and all test rows make one score.
    """

    name: str
    splits: list[Split]
    leaves_one_out: bool = False
    copies: Ints | None = None  # a group for each row

    @cached_property
    def test(self) -> Ints:
        """The test rows of all splits, one split after another."""
        return np.concatenate([np.empty(0, np.int64), *(split.test for split in self.splits)])

    @cached_property
    def spans(self) -> list[slice]:
        """The stretches of `test` that get a score each."""
        if self.leaves_one_out:
            return [slice(0, len(self.test))]
        ends = np.cumsum([len(split.test) for split in self.splits]).tolist()
        return list(map(slice, [0, *ends], ends, strict=False))

    def fewest_rows(self, voters: Voters) -> int:
        """How many rows any test row has to choose its neighbours from."""
        if not self.leaves_one_out:
            return min((len(split.train) for split in self.splits), default=0)
        own = 1 if self.copies is None else np.bincount(self.copies, voting(voters)).max()
        return int(voters.sizes.sum() - own)

    def sampled(self, most: int, random: np.random.Generator) -> Validation:
        """With about `most` test rows at most, and all of the training rows still."""
        if len(self.test) <= most:
            return self
        splits, share = self.splits, most / len(self.test)
        if self.leaves_one_out:  # fewer folds, since each has to learn its own distance
            splits = splits[: math.ceil(share * len(splits))]
            share = min(1, most / sum(len(split.test) for split in splits))
        splits = [
            Split(train, np.sort(random.choice(test, math.ceil(share * len(test)), replace=False)))
            for train, test in splits
        ]
        name = f"{self.name}, on a sample of {sum(len(split.test) for split in splits):,} rows"
        return Validation(name, splits, self.leaves_one_out, self.copies)


def plan_validation(
    cv: Any, table: Table, voters: Voters, groups: object, random: np.random.Generator
) -> Validation:
    """`cv` is None, Folds, or whatever scikit-learn takes, whose splits are then used as given."""
    if groups is not None and isinstance(cv, int):  # scikit-learn would ignore the groups
        cv = Folds(cv)
    if cv is not None and not isinstance(cv, Folds):
        return _from_sklearn(cv, voters, groups, random)
    if groups is not None:
        folds = cv or Folds()
        pairs = folds.pairs(voters.labels, number_groups(groups, len(table)), random)
        return Validation(f"{folds}, by group", _splits(pairs, voters))
    copies = accidental_copies(table)
    if cv is None:
        return _leave_one_out(voters, copies, random)
    return Validation(str(cv), _splits(cv.pairs(voters.labels, copies, random), voters))


def weights_of(voters: Voters) -> Floats:
    return voters.weights if len(voters.weights) else np.ones(len(voters.labels))


def voting(voters: Voters) -> Bools:
    """Rows of weight 0 take no part: they are neither neighbours nor test rows."""
    return weights_of(voters) > 0


def only(voters: Voters, rows: Ints) -> Voters:
    """All other rows get the weight 0, so that rows keep their numbers."""
    weights = np.zeros(len(voters.labels))
    weights[rows] = weights_of(voters)[rows]
    return Voters.of(Labels(voters.classes, voters.labels), weights)


def row_weights(outputs: Sequence[Voters], vote: VoteSettings | None) -> list[Floats]:
    """For each output, what each row counts for; with the `class_weight` of `vote` if given."""
    each = for_each_output(vote or VoteSettings(), len(outputs))
    found = []
    for voters, settings in zip(outputs, each, strict=True):
        weights, by_class = weights_of(voters), class_weights(settings.class_weight, voters)
        found.append(weights * by_class[voters.labels] if len(by_class) else weights)
    return found


def _leave_one_out(voters: Voters, copies: Ints | None, random: np.random.Generator) -> Validation:
    splits = _splits(Folds(_LEARNING_FOLDS).pairs(voters.labels, copies, random), voters)
    return Validation("leave-one-out", splits, True, copies)


def _from_sklearn(
    cv: Any, voters: Voters, groups: object, random: np.random.Generator
) -> Validation:
    from sklearn.model_selection import LeaveOneOut, check_cv

    if isinstance(cv, LeaveOneOut):
        return _leave_one_out(voters, None, random)
    labels = voters.classes[voters.labels] if voters.classes.dtype != object else voters.labels
    pairs = check_cv(cv, labels, classifier=True).split(np.empty((len(labels), 0)), labels, groups)
    splits = _splits(pairs, voters)
    if not splits:
        raise ValueError("cv gave no split with both training rows and test rows.")
    return Validation(f"{len(splits)} folds", splits)


def _splits(pairs: Iterable[tuple[Ints, Ints]], voters: Voters) -> list[Split]:
    numbers, takes_part = np.arange(len(voters.labels)), voting(voters)
    splits = (Split(*(numbers[rows][takes_part[rows]] for rows in pair)) for pair in pairs)
    return [split for split in splits if len(split.train) and len(split.test)]
