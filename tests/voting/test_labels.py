import numpy as np
import pandas as pd
import polars as pl
import pytest

from nearkin.voting import read_voters

WORDS = ["pear", "007", "NA", "pear", "梨"]
RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "y",
    [
        WORDS,
        tuple(WORDS),
        np.array(WORDS),
        np.array(WORDS, object),
        np.array([b"b", b"a"]),
        pd.Series(WORDS, index=range(5, 10)),
        pd.Series(pd.Categorical(WORDS, ["梨", "unused", "pear", "NA", "007"])),
        pd.Series([3, 1, 3], dtype="category"),
        pd.Series([3, 1, 3], dtype="Int64"),
        pd.Series([True, False], dtype="boolean"),
        pl.Series(WORDS),
        pl.Series(WORDS, dtype=pl.Categorical),
        pl.Series(WORDS, dtype=pl.Enum(["梨", "unused", "pear", "NA", "007"])),
        pl.Series([True, False]),
        [True, False, True],
        [2.0, -1.0, 2.0],
        np.array([127, -128, 5], np.int8),
        np.array([2**64 - 1, 2**64 - 2], np.uint64),
        np.array([-(2**63), 2**63 - 1]),
        np.array(["2021-05-01", "2020-01-01"], "datetime64[D]"),
        RANDOM.zipf(1.5, 10_000),
        RANDOM.zipf(1.5, 10_000).astype(str),
        RANDOM.permutation(10_000) * 1000.0,
    ],
)
def test_labels_come_back_as_given_and_classes_are_sorted(y):
    (voters,) = read_voters(y, None, len(y))
    classes, sizes = np.unique(np.asarray(y), return_counts=True)
    assert voters.classes.tolist() == classes.tolist()
    assert voters.classes.dtype == classes.dtype or isinstance(y, pl.Series)
    assert voters.classes[voters.labels].tolist() == np.asarray(y).tolist()
    assert voters.sizes.tolist() == sizes.tolist()
    assert voters.labels.dtype == np.int64


@pytest.mark.parametrize(
    "y",
    [
        [1, np.nan, 2],
        ["a", np.nan, "b"],
        ["a", None, "b"],
        pd.Series(["a", None, "b"]),
        pd.Series(["a", None, "b"], dtype="string"),
        pd.Series(["a", None, "b"], dtype="category"),
        pd.Series([1, None, 2], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pl.Series(["a", None, "b"]),
        pl.Series([1.0, np.nan, 2.0]),
        np.r_[0, np.nan, np.ones(9000)],
    ],
)
def test_a_missing_label_is_refused_with_its_row(y):
    with pytest.raises(ValueError, match="label of row 1 is missing"):
        read_voters(y, None, len(y))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1.0], "continuous"),
        (np.array([0.5, 1], object), "continuous"),
        ([np.inf, 1.0], "infinity"),
        (["a", 1], "int and str"),
        ([{}, {}], "one value"),
        (None, "requires y"),
        (np.zeros((2, 2, 2)), "shape"),
        ([1, 2, 3], "X has 2 rows, and y has 3"),
        ([], "X has 2 rows, and y has 0"),
    ],
)
def test_what_is_no_label_is_refused_by_name(y, message):
    with pytest.raises(ValueError, match=message):
        read_voters(y, None, 2)


@pytest.mark.parametrize("weights", [[1, -1], [1, np.nan], [np.inf, 1], [1], [[1, 1]]])
def test_bad_row_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        read_voters([0, 1], weights, 2)


def test_the_labels_are_a_copy():
    y, weights = np.array([0, 1]), np.ones(2)
    (voters,) = read_voters(y, weights, 2)
    y[:], weights[:] = 7, 7
    assert (voters.labels.tolist(), voters.weights.tolist()) == ([0, 1], [1, 1])
