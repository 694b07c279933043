"""A table of loans, in the shapes that pandas and Polars give it in everyday work."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nearkin
from nearkin import KNeighborsClassifier

RNG = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "income": np.where(RNG.random(200) < 0.1, np.nan, RNG.lognormal(10, 1, 200)),
        "age": RNG.integers(18, 80, 200),
        "region": RNG.choice(["NA", "EU", "APAC"], 200),
        "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 999, 200), "D"),
        "insured": RNG.random(200) < 0.5,
    }
)
LABELS = RNG.choice(["paid", "late"], 200)


def fitted(frame=LOANS, **settings):
    return KNeighborsClassifier(**settings).fit(frame, LABELS)


def assert_same_neighbors(model, frame):
    np.testing.assert_array_equal(model.kneighbors(frame), fitted().kneighbors(LOANS[: len(frame)]))


@pytest.mark.parametrize(
    "form",
    [
        lambda t: t.convert_dtypes(),
        lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
        lambda t: t.astype(object),
        lambda t: t.assign(opened=t.opened.dt.to_period("D")),
        pl.from_pandas,
    ],
)
def test_the_types_of_the_columns_change_nothing(form):
    assert_same_neighbors(fitted(form(LOANS)), LOANS)
    for rows in (1, 20, 200):
        assert_same_neighbors(fitted(), form(LOANS[:rows]))


def test_a_frame_with_blanks_in_nullable_columns_is_left_as_it_was():
    frame = LOANS.convert_dtypes()
    frame.loc[3, ["age", "insured"]] = None
    before = frame.copy()
    assert fitted(frame).model_.features.originals.row(3, named=True)["insured"] is None
    pd.testing.assert_frame_equal(frame, before)


def test_flags_may_be_words_but_other_numbers_may_not():
    for flags in (LOANS.insured.map({True: "Yes", False: " no"}), LOANS.insured.astype("category")):
        assert_same_neighbors(fitted(), LOANS.assign(insured=flags))
    with pytest.raises(ValueError, match="Row 2, column 'age': 'true' is not a number"):
        fitted().predict(LOANS[:2].assign(age=["40", "true"]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", ["NA", "?", " n/a"])
def test_an_unseen_word_for_a_blank_is_the_blank_that_training_had(spelling):
    votes = pd.DataFrame({"vote": ["y", "n", None], "age": 50})
    model = KNeighborsClassifier(1).fit(votes, ["for", "against", "absent"])
    distances, rows = model.kneighbors(votes.fillna(spelling))
    assert (distances.tolist(), rows.tolist()) == ([[0]] * 3, [[0], [1], [2]])


@pytest.mark.filterwarnings("error")
def test_a_level_that_pandas_read_as_missing_is_that_level_still():
    reread = pd.read_csv(io.StringIO(LOANS.to_csv(index=False)))
    assert reread.region.hasnans
    assert_same_neighbors(fitted(), LOANS.assign(region=reread.region))
    fitted(LOANS.replace("NA", "US")).predict(reread)


def test_a_blank_that_might_be_either_of_two_levels_is_reported():
    loans = LOANS.replace("EU", "None")
    with pytest.warns(UserWarning, match="'region', 200 rows .* 'NA' read as missing"):
        fitted(loans).predict(loans.assign(region=None))


@pytest.mark.parametrize("name", ["", "*", "^r.*$"])
@pytest.mark.parametrize("column", ["region", "age"])
def test_names_that_mean_something_to_polars(name, column, tmp_path):
    frame = LOANS.rename(columns={column: name})
    fitted(frame).save(tmp_path / "loans.nkn")
    model = nearkin.load(tmp_path / "loans.nkn")
    assert name in model.feature_names_in_
    assert_same_neighbors(model, frame.iloc[:, ::-1])
    assert model.explain(frame[:1])[0].to_dict()["prediction"] == fitted().predict(LOANS[:1])[0]


def test_an_ignored_column_may_hold_anything(tmp_path):
    frame = LOANS.assign(tags=[["a", 1], {"b": 2}] * 100)
    with pytest.raises(TypeError, match=r"Column 'tags'.* the role 'ignored'"):
        fitted(frame)
    fitted(frame, roles={"tags": "ignored"}).save(tmp_path / "loans.nkn")
    assert_same_neighbors(nearkin.load(tmp_path / "loans.nkn"), frame)


def test_times_of_day_are_quantities():
    times = pd.DataFrame({"at": pd.date_range("2020-01-01", periods=200, freq="5min").time})
    assert fitted(times).kneighbors(times[100:101], 3)[1].tolist() in (
        [[100, 99, 101]],
        [[100, 101, 99]],
    )


def test_k_may_be_left_to_the_query_as_in_scikit_learn():
    np.testing.assert_array_equal(
        fitted(n_neighbors=None).kneighbors(LOANS, 2), fitted().kneighbors(LOANS, 2)
    )
