"""Tables rich in ties, and ways to cut them into partitions."""

import itertools

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

#: With an empty partition, and two that are smaller than any k of the tests.
SIZES = (150, 0, 2, 200, 1, 247)
ROWS = sum(SIZES)


def grid(rows=ROWS, seed=0):
    """So few different rows that every query has ties in several partitions."""
    random = np.random.default_rng(seed)
    X = random.integers(0, 5, (rows, 3)).astype(np.float32)
    return X, (X.sum(axis=1) + random.integers(0, 4, rows)).astype(int) // 5


def loans(rows=ROWS, seed=0):
    """Some levels, blanks and labels occur only near the end."""
    random = np.random.default_rng(seed)
    words = [
        "late",
        "payment",
        "on",
        "the",
        "loan",
        "after",
        "a",
        "move",
        "to",
        "new",
        "work",
        "in",
        "town",
    ]
    frame = pd.DataFrame(
        {
            "id": [f"L{seed}-{row}" for row in range(rows)],
            "age": random.integers(20, 30, rows),
            "income": random.integers(3, 9, rows) * 1000.0,
            "region": random.choice(["north", "south"], rows),
            "opened": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 9, rows), "D"),
            "note": [" ".join(random.choice(words, 6)) for _ in range(rows)],
        }
    )
    frame.loc[rows - 5 :, "region"] = "east"
    frame.loc[rows - 9 : rows - 4, "income"] = np.nan
    risk = np.where(frame["age"] + random.integers(0, 4, rows) > 26, "high", "low").astype(object)
    risk[-3:] = "default"
    return frame, pd.Series(risk, name="risk")


def words(rows=ROWS, seed=0):
    random = np.random.default_rng(seed)
    texts = ["".join(random.choice(list("abc"), random.integers(2, 6))) for _ in range(rows)]
    return pd.Series(texts), pd.Series([text[0] for text in texts])


def partitioned(rows, sizes=SIZES):
    if isinstance(rows, np.ndarray):
        return da.from_array(rows, chunks=(tuple(sizes), *rows.shape[1:]))
    ends = itertools.pairwise(np.cumsum([0, *sizes]))
    return dd.from_delayed([dask.delayed(rows.iloc[a:b]) for a, b in ends], meta=rows.iloc[:0])


def assert_same_answers(model, whole, queries):
    distances, rows = model.kneighbors(queries)
    expected_distances, expected_rows = whole.kneighbors(queries)
    np.testing.assert_array_equal(rows, expected_rows)
    np.testing.assert_array_equal(distances, expected_distances)
    np.testing.assert_array_equal(model.predict(queries), whole.predict(queries))
    np.testing.assert_allclose(
        model.predict_proba(queries), whole.predict_proba(queries), rtol=1e-12
    )
