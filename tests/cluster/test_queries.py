"""Partitioned queries get lazy answers, in order, from either kind of model."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from cluster_data import grid, loans, partitioned, words

from nearkin import KNeighborsClassifier
from nearkin.cluster import in_order, partitions

pytestmark = pytest.mark.filterwarnings("ignore:In column")

CUT = (20, 0, 1, 39)


@pytest.fixture(params=["one machine", "sharded"])
def fit(request, client):
    def fit(X, y, **settings):
        whole = KNeighborsClassifier(**settings).fit(X, y)
        if request.param == "one machine":
            return whole, whole
        return KNeighborsClassifier(**settings).fit(partitioned(X), partitioned(y)), whole

    return fit


def test_an_array(fit):
    model, whole = fit(*grid())
    queries, labels = grid(60, 1)
    lazy = partitioned(queries, CUT).rechunk({1: 2})
    predicted = model.predict(lazy)
    assert isinstance(predicted, da.Array) and predicted.shape == (60,)
    found = dask.compute(predicted, model.predict_proba(lazy), *model.kneighbors(lazy, 3))
    expected = whole.predict(queries), whole.predict_proba(queries), *whole.kneighbors(queries, 3)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    weights = np.arange(60)
    assert model.score(lazy, labels, weights) == whole.score(queries, labels, weights)


def test_a_frame_keeps_its_index(fit):
    model, whole = fit(*loans())
    queries = loans(60, 1)[0].set_axis(np.arange(60) % 7)
    lazy = partitioned(queries, CUT)
    predicted, shares = dask.compute(model.predict(lazy), model.predict_proba(lazy))
    assert predicted.index.equals(queries.index)
    assert predicted.tolist() == whole.predict(queries).tolist()
    assert list(shares.columns) == list(whole.classes_)
    np.testing.assert_allclose(shares, whole.predict_proba(queries), rtol=1e-12)
    last = dask.compute(*(found.partitions[3] for found in model.kneighbors(lazy)))
    np.testing.assert_array_equal(last, whole.kneighbors(queries[21:]))


def test_a_column_of_answers_stays_in_line_however_dask_plans_the_query(fit, tmp_path):
    """Each file numbers its rows from 0, and Dask joins files of which it needs few columns."""
    model, whole = fit(*grid())
    table = pl.DataFrame(np.random.default_rng(0).normal(2, size=(70, 12)), list("abcdefghijkl"))
    for number, part in enumerate(table.iter_slices(10)):
        part.write_parquet(tmp_path / f"part.{number}.parquet")
    lazy = dd.read_parquet(tmp_path)
    lazy["risk"] = model.predict(lazy[["a", "b", "c"]])
    expected = table.with_columns(risk=whole.predict(table[:, :3].to_numpy())).to_pandas()
    for ask in (lambda t: t[["d", "risk"]], lambda t: t[t["risk"] > 1]):
        np.testing.assert_array_equal(ask(lazy).compute(), ask(expected))


def test_a_series_of_strings(fit):
    model, whole = fit(*words(), metric="levenshtein")
    queries = words(60, 1)[0]
    assert model.predict(partitioned(queries, CUT)).compute().tolist() == list(
        whole.predict(queries)
    )


def test_a_parquet_folder_is_read_in_the_order_of_its_names(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "_CELLS_IN_A_PARTITION", 100)
    model, whole = fit(*loans())
    queries = loans(60, 1)[0]
    for number, part in enumerate(pl.from_pandas(queries).iter_slices(5)):
        part.write_parquet(tmp_path / f"part.{number}.parquet")
    predicted = model.predict(str(tmp_path))
    assert predicted.chunks == ((15,) * 4,)
    assert predicted.compute().tolist() == list(whole.predict(queries))


def test_nothing_is_read_until_it_is_computed_and_an_error_names_its_partition(fit):
    model, _ = fit(*grid())
    queries = np.r_[grid(59, 1)[0], [[0, np.inf, 0]]]
    predicted = model.predict(partitioned(queries, CUT))
    assert len(predicted.blocks[0].compute()) == 20
    with pytest.raises(ValueError, match=r"partition 3 .*infinity"):
        predicted.compute()


def test_what_is_not_lazy_refuses_a_dask_frame():
    frame, risk = loans()
    with pytest.raises(ValueError, match=r"compute\(\) first"):
        KNeighborsClassifier().fit(frame[["age"]], risk).explain(partitioned(frame[["age"]]))


def test_a_model_is_sent_once(client):
    model = KNeighborsClassifier().fit(*grid())
    lazy = partitioned(grid(60, 1)[0], CUT)
    graphs = [set(ask(lazy).dask) for ask in (model.predict, model.predict_proba)]
    held = [graph & set(client.futures) for graph in graphs]
    assert held[0] == held[1] and len(held[0]) == 1


def test_batches_come_back_in_order_and_are_read_only_a_little_ahead(client):
    model, read = KNeighborsClassifier().fit(*grid()).model_, []
    queries = grid(60, 1)[0]
    batches = (read.append(start) or queries[start : start + 3] for start in range(0, 60, 3))
    results = in_order(type(model).predict, model, batches)
    first = next(results)
    assert len(read) <= 5
    np.testing.assert_array_equal(np.concatenate([first, *results]), model.predict(queries))
