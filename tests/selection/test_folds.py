import numpy as np
import pytest

from nearkin.features import FeatureSettings, read_training
from nearkin.selection import Folds
from nearkin.selection.folds import accidental_copies
from nearkin.selection.validation import plan_validation
from nearkin.voting import read_voters

LABELS = np.repeat([0, 1, 2], [70, 29, 1])


def pairs(folds, groups=None):
    return list(folds.pairs(LABELS, groups, np.random.default_rng(0)))


def table_of(X):
    return read_training(X, FeatureSettings())


def test_folds_are_stratified_and_test_each_row_once():
    found = pairs(Folds(5))
    assert sorted(np.concatenate([test for _, test in found])) == list(range(100))
    counts = np.array([np.bincount(LABELS[test], minlength=3) for _, test in found])
    assert np.ptp(counts, axis=0).max() <= 1
    assert all(sorted([*train, *test]) == list(range(100)) for train, test in found)


def test_repeats_deal_afresh():
    assert len({tuple(test) for _, test in pairs(Folds(4, repeats=3))}) == 12


@pytest.mark.parametrize("ordered", [False, True])
def test_no_group_is_on_both_sides(ordered):
    groups = np.arange(100) // 7
    for train, test in pairs(Folds(4, ordered=ordered), groups):
        assert not set(groups[train]) & set(groups[test])


def test_ordered_folds_learn_only_from_the_past():
    found = pairs(Folds(4, ordered=True))
    assert [(train.max(), test.min(), len(test)) for train, test in found] == [
        (end - 1, end, 20) for end in (20, 40, 60, 80)
    ]


def test_copies_are_accidents_among_measurements_but_not_among_few_values():
    random = np.random.default_rng(0)
    measured = random.normal(size=(200, 3)).round(2)
    groups = accidental_copies(table_of(np.vstack([measured, measured[:5]])))
    assert groups.tolist() == [*range(200), *range(5)]
    assert accidental_copies(table_of(measured)) is None
    assert accidental_copies(table_of(random.integers(5, size=(200, 3)))) is None


def test_a_sample_has_few_test_rows_and_never_learns_from_them():
    random = np.random.default_rng(0)
    table, (voters,) = (
        table_of(random.random((1000, 2))),
        read_voters(np.arange(1000) % 2, None, 1000),
    )
    sampled = plan_validation(None, table, voters, None, random).sampled(100, random)
    ((train, test),) = sampled.splits
    assert len(test) == 100
    assert not set(train) & set(test)
    assert sampled.name == "leave-one-out, on a sample of 100 rows"
