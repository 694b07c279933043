"""The ways of holding rows out, and the model that each fold's training rows give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin import progress
from nearkin.arrays import Ints
from nearkin.model import Model
from nearkin.selection.evaluation.examples import Examples
from nearkin.selection.folds import Folds, accidental_copies
from nearkin.selection.settings import TuningSettings


@dataclass(frozen=True)
class Every:
    """Each nth row, counting from 1, is a test row."""

    nth: int

    def __str__(self) -> str:
        ending = {1: "st", 2: "nd", 3: "rd"}.get(self.nth % 10 * (self.nth // 10 % 10 != 1), "th")
        return f"every {self.nth}{ending} row held out"


@dataclass(frozen=True)
class LeaveOneOut:
    """Each row is answered by all the others, under one scaling of them all."""

    def __str__(self) -> str:
        return "leave-one-out"


type Holdout = Folds | Every | LeaveOneOut


class Round(NamedTuple):
    """A model, and test rows that had no part in it. Under leave-one-out they are its own rows."""

    model: Model
    train: Examples
    test: Examples

    @property
    def leaves_one_out(self) -> bool:
        return self.test is self.train


def play_rounds(
    examples: Examples,
    holdout: Holdout,
    settings: TuningSettings,
    fit: Callable[[Examples], Model],
) -> Iterator[Round]:
    """One at a time, so that only one model need be in memory."""
    if isinstance(holdout, LeaveOneOut):
        _check_nothing_is_learned(examples, settings)
        yield Round(fit(examples), examples, examples)
        return
    pairs = _pairs(examples, holdout, settings.generator())
    with progress.task("Evaluating", len(pairs)) as advance:
        for train, test in (map(examples.take, pair) for pair in pairs):
            yield Round(fit(train), train, test)
            advance(1)


def _pairs(
    examples: Examples, holdout: Folds | Every, random: np.random.Generator
) -> list[tuple[Ints, Ints]]:
    if isinstance(holdout, Every):
        if not 2 <= holdout.nth <= len(examples):
            raise ValueError(
                f"With {holdout}, {len(examples):,} rows leave none to train or to test on. "
                f"Give a number from 2 to {len(examples):,}."
            )
        _refuse_groups(examples, holdout)
        is_test = np.arange(1, len(examples) + 1) % holdout.nth == 0
        return [(np.flatnonzero(~is_test), np.flatnonzero(is_test))]
    # A row that meets its accidental copy in training says nothing about new rows.
    groups = accidental_copies(examples.table) if examples.groups is None else examples.groups
    pairs = list(holdout.pairs(examples.labels.codes, groups, random))
    if not pairs:
        raise ValueError("It takes at least two rows, or two groups, to hold one out.")
    return pairs


def _check_nothing_is_learned(examples: Examples, settings: TuningSettings) -> None:
    _refuse_groups(examples, LeaveOneOut())
    if not settings.is_complete:
        raise ValueError(
            "Leave-one-out needs one value each for k, metric, weights and scale: settings chosen "
            "on the rows that score them would flatter the score. Give all four, or use folds."
        )
    if any(settings.given("learn") or ()) or settings.ensemble:
        raise ValueError(
            "Leave-one-out cannot take a row out of a learned distance or a network. Use folds."
        )


def _refuse_groups(examples: Examples, holdout: Holdout) -> None:
    if examples.groups is not None:
        raise ValueError(f"Groups cannot be kept together with {holdout}. Use folds.")
