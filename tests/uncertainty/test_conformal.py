"""Conformal sets: their coverage on real tables, and the life of a calibration."""

import pickle

import numpy as np
import pytest
from bundled import bundled
from sklearn.datasets import load_digits

import nearkin
from nearkin import KNeighborsClassifier
from nearkin.uncertainty import hold_out

DIGITS = load_digits(return_X_y=True)
GLASS = tuple(part.to_numpy() for part in bundled("glass"))


def trials(data, k, coverage, fitted, repeats=40, per_class=False):
    """Over random splits: each test row's label, whether its set held it, and the set's size."""
    (X, y), random, results = data, np.random.default_rng(0), []
    for _ in range(repeats):
        order = random.permutation(len(y))
        fit, (held, test) = order[:fitted], np.array_split(order[fitted:], 2)
        model = KNeighborsClassifier(k).fit(X[fit], y[fit]).calibrate(X[held], y[held])
        sets = model.predict_set(X[test], coverage, per_class=per_class)
        assert all(map(set.__contains__, sets, model.predict(X[test]), strict=True))
        results += [
            (label, label in one, len(one)) for label, one in zip(y[test], sets, strict=True)
        ]
    return map(np.array, zip(*results, strict=True))


@pytest.mark.parametrize("k", [1, 5])
@pytest.mark.parametrize(
    ("data", "fitted", "coverage", "largest"), [(GLASS, 110, 0.85, 3), (DIGITS, 100, 0.95, 2.5)]
)
def test_coverage_is_met_by_small_sets_though_votes_tie(data, fitted, coverage, largest, k):
    _, covered, sizes = trials(data, k, coverage, fitted)
    assert coverage - 0.01 < covered.mean() < coverage + 0.04
    assert sizes.mean() < largest


def test_per_class_coverage_holds_for_the_hardest_class():
    worst = []
    for per_class in (False, True):
        labels, covered, _ = trials(DIGITS, 5, 0.9, 100, per_class=per_class)
        worst.append(min(covered[labels == digit].mean() for digit in range(10)))
    assert worst[0] < 0.87 and worst[1] > 0.89


@pytest.fixture
def calibrated():
    X, y = DIGITS
    return KNeighborsClassifier(p=2.0).fit(X[:200], y[:200]).calibrate(X[200:500], y[200:500])


def test_too_few_rows_give_every_class_and_a_warning(calibrated):
    X, y = DIGITS
    assert len(calibrated.calibrate(X[200:209], y[200:209]).predict_set(X[:1], 0.9)[0]) < 10
    with pytest.warns(UserWarning, match="at least 9 calibration rows"):
        assert calibrated.calibrate(X[200:208], y[200:208]).predict_set(X[:1]) == [set(range(10))]


def test_a_class_without_calibration_rows_is_in_every_set(calibrated):
    X, y = (part[200:][DIGITS[1][200:] != 3] for part in DIGITS)
    with pytest.warns(UserWarning, match=r"in every set: \[3\]"):
        assert all(3 in one for one in calibrated.calibrate(X, y).predict_set(X, per_class=True))


def test_the_calibration_is_saved(calibrated, tmp_path):
    calibrated.save(tmp_path / "model.nkn")
    queries = DIGITS[0][500:]
    for copy in (nearkin.load(tmp_path / "model.nkn"), pickle.loads(pickle.dumps(calibrated))):
        assert copy.set_params(n_jobs=1).predict_set(queries) == calibrated.predict_set(queries)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.set_params(n_neighbors=3),
        lambda model: model.set_params(class_weight={0: 2}),
        lambda model: model.partial_fit(DIGITS[0][:1], [0]),
        lambda model: model.fit(*DIGITS),
    ],
)
def test_a_changed_model_asks_to_be_calibrated_again(calibrated, change):
    with pytest.raises(ValueError, match=r"calibrate\(X, y\)"):
        change(calibrated).predict_set(DIGITS[0][:1])


def test_training_rows_are_refused_but_honest_copies_are_not(calibrated):
    with pytest.raises(ValueError, match="100% of these rows are copies of training rows"):
        calibrated.calibrate(DIGITS[0][:200], DIGITS[1][:200])
    X, y = np.random.default_rng(0).integers(0, 3, (600, 2)), np.arange(600) % 2
    model = KNeighborsClassifier().fit(X[:300], y[:300]).calibrate(X[300:], y[300:])
    assert (
        np.mean(list(map(set.__contains__, model.predict_set(X[300:]), y[300:], strict=True)))
        >= 0.9
    )


def test_bad_arguments_are_refused(calibrated):
    X, y = DIGITS
    with pytest.raises(ValueError, match="between 0 and 1"):
        calibrated.predict_set(X, 90)
    with pytest.raises(ValueError, match="None of the labels"):
        calibrated.calibrate(X[500:], y[500:] + 10)
    with pytest.raises(ValueError, match="one label for each"):
        calibrated.calibrate(X[500:], y)


def test_holding_out_splits_the_rows():
    fit, held = hold_out(50)
    assert len(held) == 10 and sorted([*fit, *held]) == list(range(50))
    with pytest.raises(ValueError, match="leaves none"):
        hold_out(2)
