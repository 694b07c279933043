import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from distances_between import all_distances, distances, fit
from scipy.spatial.distance import cdist
from sklearn.preprocessing import OneHotEncoder, scale

from nearkin.features import merge_surprises

RNG = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "income": RNG.lognormal(10, 1, 300),
        "age": RNG.integers(18, 80, 300),
        "home": RNG.choice(["Own", "Rent", "None"], 300),
        "town": RNG.choice([f"town {n}" for n in range(100)], 300),
    }
)
NUMBERS, LEVELS = LOANS[["income", "age"]].to_numpy(), LOANS[["home", "town"]].to_numpy()


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pl.from_pandas, np.array, lambda t: t.values.tolist()]
)
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "sqeuclidean"])
def test_mixed_columns_are_as_far_apart_as_scaled_and_one_hot_coded(form, metric):
    coded = np.c_[scale(NUMBERS), OneHotEncoder(sparse_output=False).fit_transform(LEVELS)]
    found = distances(form(LOANS), metric=metric)
    np.testing.assert_allclose(found, cdist(coded, coded, metric), rtol=1e-9)


def test_many_levels_take_one_column():
    frame = pl.DataFrame({"size": np.arange(200_000) / 3, "shop": np.arange(200_000) // 2})
    features, points = fit(frame, roles={"shop": "category"})
    assert [part.shape[1] for part in points.blocks] == [1, 1]
    assert [sources.tolist() for sources in features.sources] == [[0], [1]]


def test_effect_coding():
    frame = pl.DataFrame({"colour": ["red", "blue", "green"] * 2})
    assert fit(frame, encoding="effect")[1][:3].tolist() == [[-1, -1], [1, 0], [0, 1]]


@pytest.mark.filterwarnings("ignore:.*not seen in training")
def test_gower_is_the_mean_of_range_shares_and_mismatches():
    train, test = slice(200), slice(200, None)
    frame = LOANS.assign(home=[*LOANS["home"][:-1], "Boat"])
    levels = frame[["home", "town"]].to_numpy()
    shares = abs(NUMBERS[test, None] - NUMBERS[train]) / np.ptp(NUMBERS[train], axis=0)
    mismatches = levels[test, None] != levels[train]
    found = distances(frame[train], frame[test], metric="gower")
    np.testing.assert_allclose(found, np.dstack([shares, mismatches]).mean(axis=2))
    found = distances(NUMBERS[train], NUMBERS[test], metric="gower")
    np.testing.assert_allclose(found, shares.mean(axis=2))


def test_column_weights_follow_the_input_columns():
    frame = pl.DataFrame({"kind": ["a", "b", "a"], "size": [0, 1, 2]})
    found = distances(frame, scale=None, p=1, metric_params={"w": [10, 3]})
    assert found[0].tolist() == [0, 23, 6]


def test_columns_match_by_name_and_levels_whatever_their_case():
    features, points = fit(LOANS)
    untidy = LOANS.assign(home=" " + LOANS["home"].str.upper(), town=LOANS["town"].str.title(), z=1)
    untidy = untidy.iloc[:, ::-1].rename(columns=lambda name: f" {name.title()}")
    assert features.surprises(features.read(untidy)) == []
    assert not all_distances(features, points, untidy).diagonal().any()


def test_an_all_numeric_frame_matches_by_name_too():
    features, points = fit(LOANS[["income", "age"]])
    np.testing.assert_array_equal(features.transform(LOANS.iloc[:, ::-1]), points)


def test_a_missing_column_is_named():
    with pytest.raises(ValueError, match="lacks the column 'age'"):
        fit(LOANS)[0].transform(LOANS.drop(columns="age"))


def test_the_id_may_be_left_out_of_a_query():
    features, _ = fit(pl.DataFrame({"id": [7, 8], "size": [0.5, 2]}), detect_ids=True)
    for query in ([[2]], [[9, 2]], pl.DataFrame({"size": [2]})):
        assert features.transform(query).tolist() == [[2]]


def test_spellings_that_training_kept_apart_stay_apart():
    frame = pl.DataFrame({"unit": ["mW", "MW", "kW"] * 2})
    assert fit(frame)[0].transform(pl.DataFrame({"unit": ["mW", "MW", "KW"]})).tolist() == [
        [0, 0, 1],
        [1, 0, 0],
        [0, 1, 0],
    ]


@pytest.mark.parametrize("training", [[1, 2], ["1", "2"], [1.0, 2.0], ["01", "02"]])
@pytest.mark.parametrize("query", [2, "2", 2.0, "2.0"])
def test_a_numbered_level_matches_whatever_its_type(training, query):
    features, _ = fit(pd.DataFrame({"grade": training}), roles={"grade": "category"})
    assert features.transform(pd.DataFrame({"grade": [query]})).tolist() == [[0, 1]]


def test_a_word_in_a_number_column_is_an_error_with_its_place():
    batch = LOANS[:3].assign(age=["30", "?", "old"])
    with pytest.raises(ValueError, match="Row 1003, column 'age': 'old' is not a number"):
        fit(LOANS)[0].read(batch, first_row=1000)


def test_unseen_levels_and_far_values_are_counted_over_batches():
    features, _ = fit(LOANS)
    batch = LOANS[:4].assign(age=[30, 40, 5000, 6000], home=["Boat", None, "own", "Tent"])
    found = merge_surprises(features.surprises(features.read(batch)) * 2)
    assert [(s.column, s.kind, s.count) for s in found] == [
        ("home", "unseen", 4),  # a blank is the level None
        ("age", "far", 4),
    ]
    assert str(found[0]).endswith("4 rows have a category not seen in training, such as 'Boat'.")


def test_dates_are_days_apart_however_they_come():
    features, points = fit(pl.DataFrame({"day": ["25/01/2024", "01/02/2024"]}), scale=None)
    moment = pd.Timestamp("2024-02-02 01:00", tz="Europe/Berlin")
    for query in ("02/02/2024", "2024-02-02", datetime.date(2024, 2, 2), moment):
        assert all_distances(features, points, pd.DataFrame({"day": [query]})).tolist() == [[8, 1]]
    assert all_distances(features, points, [["03/02/2024"]]).tolist() == [[9, 2]]


def test_pandas_extension_types_and_their_blanks():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "kind": pd.Categorical([7, None, 9]),
            "word": pd.array(["a", None, "a"], "string"),
            "wait": pd.to_timedelta([1, None, 3], unit="D"),
            "mixed": [1, None, "x"],
        }
    )
    features, _ = fit(frame)
    roles = ["number", "number", "category", "category", "date", "category"]
    assert [column.role for column in features.columns] == roles
    assert features.originals.null_count().row(0) == (1,) * 6


def test_pandas_without_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None;"
        "import pandas as pd; from nearkin.features import *;"
        "X = pd.DataFrame({'a': ['x', None, 'x'], 'b': pd.Categorical(list('uvu')), 'c': 1});"
        "assert Features.fit(X, FeatureSettings())[1].shape == (3, 5)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_table_of_only_large_categories():
    frame = pl.DataFrame({"a": np.arange(300) % 100, "b": np.arange(300) % 150})
    found = distances(frame, roles={"a": "category", "b": "category"}, metric="manhattan")
    assert found[0, [0, 100, 150, 1]].tolist() == [0, 2, 2, 4]


def test_hamming_is_the_share_of_columns_that_differ():
    found = distances(LOANS[["home", "town"]], metric="hamming")
    np.testing.assert_array_equal(found, (LEVELS[:, None] != LEVELS).mean(axis=2))


def test_bins_cut_by_pandas_are_ordered():
    frame = pd.DataFrame({"age": pd.cut([5, 50, 25, 15], [0, 10, 20, 30, 99])})
    assert distances(frame, scale=None)[0].tolist() == [0, 3, 2, 1]


@pytest.mark.parametrize("columns", [["income", "age"], ["income", "home"]])
def test_cents_for_euros_give_a_warning(columns):
    features, _ = fit(LOANS[columns])
    with pytest.warns(UserWarning, match=r"'income', \d+ rows have a value far outside"):
        features.transform(LOANS[columns].assign(income=LOANS["income"] * 100))
