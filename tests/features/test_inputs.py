import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from distances_between import distances, fit
from scipy import sparse
from scipy.spatial.distance import cdist

from nearkin.features import Features, FeatureSettings, Summary, read_training

ROWS = np.random.default_rng(0).normal(size=(30, 4))


def test_an_array_is_copied_once_at_fit_and_never_at_transform():
    features, points = fit(ROWS)
    assert not np.shares_memory(points, ROWS)
    assert features.originals is points
    assert np.shares_memory(features.transform(ROWS), ROWS)


def test_unscaled_float32_stays_float32():
    assert fit(ROWS.astype(np.float32))[1].dtype == np.float32


def test_an_array_needs_neither_polars_nor_scikit_learn():
    script = (
        "import sys, numpy as np; from nearkin.features import *;"
        "X = np.array([[1, np.nan], [2, 3], [0, 1]]);"
        "Features.fit(X, FeatureSettings(scale='robust'))[0].transform(X);"
        "assert not {'polars', 'sklearn', 'pandas', 'scipy.sparse'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda rows: rows.astype(object),
        lambda rows: rows.astype(str),
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows, columns=list("abcd"), dtype="Float64"),
        lambda rows: pl.DataFrame(rows, schema=list("abcd")),
        sparse.csr_matrix,
        sparse.coo_array,
    ],
)
def test_every_form_of_the_same_numbers_gives_the_same_distances(form):
    expected = cdist(ROWS, ROWS)
    for training, queries in ((form(ROWS), ROWS), (ROWS, form(ROWS)), (form(ROWS), form(ROWS))):
        np.testing.assert_allclose(distances(training, queries), expected, rtol=1e-12)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("rows", [1, 3])
def test_editing_a_frame_later_changes_nothing(frame, rows):
    sizes = np.arange(1.0, rows + 1)
    table = {"size": sizes, "kind": ["a"] * rows}
    features, _ = fit(frame(table, copy=False) if frame is pd.DataFrame else frame(table))
    sizes[:] = -1
    assert features.originals["size"].to_list() == list(range(1, rows + 1))


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (np.arange(3.0), ValueError, "Reshape your data"),
        (np.ones((2, 2, 2)), ValueError, "got 3D"),
        (5, ValueError, "got 0D"),
        ([], ValueError, "Expected 2D"),
        (np.ones((0, 3)), ValueError, r"0 sample\(s\)"),
        (np.ones((3, 0)), ValueError, r"0 feature\(s\) \(shape=\(3, 0\)\)"),
        (pl.DataFrame(schema={"a": pl.String}), ValueError, "no rows"),
        (ROWS + 1j, ValueError, "Complex data not supported"),
        ([[1, 2], [3]], ValueError, "differ in length"),
        ([["a", 2], ["b"]], ValueError, "differ in length"),
        (np.array([[{}, 1], [2, 3]]), TypeError, "argument must be .* string.* number"),
        (pd.DataFrame([["x", 1]], columns=["a", "a"]), ValueError, "'a' more than once"),
        (pl.DataFrame({"a": [[1], [2]]}), ValueError, "'a' holds List"),
    ],
)
def test_bad_input_is_refused_with_its_cause(X, error, message):
    with pytest.raises(error, match=message):
        fit(X)


def test_a_wrong_width_is_refused_in_scikit_learns_words():
    with pytest.raises(ValueError, match=r"X has 3 features, but \w+ is expecting 4 features"):
        fit(ROWS)[0].transform(ROWS[:, :3])


def test_a_callable_gets_the_users_items_as_they_were_at_fit():
    items = [{1, 2}, {2, 3}, {4}]
    features, points = fit(items, metric=lambda a, b: len(a ^ b))
    items[0].add(9)
    assert list(features.originals.items) == [{1, 2}, {2, 3}, {4}]
    assert features.originals is points
    assert distances(items[1:], [{2}], metric=lambda a, b: len(a ^ b)).tolist() == [[1, 2]]


def test_a_callable_gets_an_object_itself_if_a_copy_would_not_equal_it():
    places = {object(): place for place in range(3)}
    found = distances(list(places), metric=lambda a, b: abs(places[a] - places[b]))
    assert found[0].tolist() == [0, 1, 2]


def test_a_callable_gets_the_rows_of_a_mixed_frame_in_training_order():
    frame = pd.DataFrame({"size": [1, 5], "kind": ["a", "b"]})
    found = distances(
        frame, frame[["kind", "size"]], metric=lambda a, b: abs(a[0] - b[0]) + (a[1] != b[1])
    )
    assert found.tolist() == [[0, 5], [5, 0]]


def test_precomputed_distances_pass_through():
    matrix = cdist(ROWS, ROWS)
    np.testing.assert_array_equal(distances(matrix, matrix[:3], metric="precomputed"), matrix[:3])


def test_a_table_read_once_serves_folds_as_the_frame_would():
    frame = pl.DataFrame({"size": ROWS[:, 0], "kind": list("abc") * 10})
    settings = FeatureSettings(scale="minmax")
    table = read_training(frame, settings)
    from_table, points = Features.fit(table.take(np.arange(20)), settings)
    from_frame, expected = Features.fit(frame[:20], settings)
    np.testing.assert_array_equal(points, expected)
    np.testing.assert_array_equal(
        from_table.transform(table.take(slice(20, None))), from_frame.transform(frame[20:])
    )


def test_features_travel_without_their_rows():
    frame = pl.DataFrame({"size": np.arange(30_000.0), "kind": list("abc") * 10_000})
    features, points = fit(frame)
    packed = pickle.dumps(features.without_rows())
    assert len(packed) < 5000
    np.testing.assert_array_equal(pickle.loads(packed).transform(frame), points)


def test_features_fitted_on_a_sample_scale_by_the_summary_of_all_rows():
    settings = FeatureSettings(scale="standard")
    summary = Summary.merge([Summary.of(ROWS[:10]), Summary.of(ROWS[10:])])
    features, _ = Features.fit(ROWS[:3], settings, summary=summary)
    np.testing.assert_allclose(features.transform(ROWS), Features.fit(ROWS, settings)[1])


def test_unscaled_rows_are_not_copied_by_features_without_rows():
    rows = ROWS.astype(np.float32)
    assert fit(rows)[0].without_rows().transform(rows) is rows
