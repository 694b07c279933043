"""Dask's own threads do the work, and each job reads the shards anew."""

import dask
import numpy as np
import pandas as pd
import polars as pl
import pytest
from cluster_data import grid, partitioned

from nearkin import KNeighborsClassifier


def test_either_kind_of_model_answers():
    X, y = grid()
    whole = KNeighborsClassifier().fit(X, y)
    for model in (whole, KNeighborsClassifier().fit(partitioned(X), y)):
        for lazy in (partitioned(X), partitioned(pd.DataFrame(X))):
            np.testing.assert_array_equal(model.predict(lazy).compute(), whole.predict(X))


def test_rows_keep_their_labels_through_a_shuffle():
    """Dask's threads leave the rows of a shuffle in an order of chance."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4_000, 2)), columns=["a", "b"])
    frame = frame.assign(key=np.arange(4_000) % 50, label=frame["a"] > 0)

    lazy = partitioned(frame, [500] * 8).shuffle("key", shuffle_method="disk")
    with dask.config.set(num_workers=4):
        model = KNeighborsClassifier(1).fit(lazy[["a", "b"]], lazy["label"])
        assert model.score(frame[["a", "b"]], frame["label"]) == 1


def test_parquet_that_was_rewritten_is_not_taken_for_the_training_rows(tmp_path):
    X, y = grid()
    pl.DataFrame(X).with_columns(label=y).write_parquet(tmp_path / "part.parquet")
    model = KNeighborsClassifier().fit(tmp_path, "label")
    pl.DataFrame(X + 1).with_columns(label=y).write_parquet(tmp_path / "part.parquet")
    with pytest.raises(ValueError, match=r"part\.parquet is missing or has changed"):
        model.predict(pl.DataFrame(X))
