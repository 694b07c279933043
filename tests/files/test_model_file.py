import datetime
import decimal
import mmap
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse

from nearkin.features import ColumnWeights, FeatureSettings, Network, Projection
from nearkin.files import load_model, save_model
from nearkin.files.model_file import container
from nearkin.files.model_file.contents import RECORDS
from nearkin.model import Model, SearchSettings
from nearkin.selection import LEARNERS, TuningSettings, tune
from nearkin.uncertainty import calibrate
from nearkin.voting import VoteSettings

RNG = np.random.default_rng(0)
ROWS, LABELS = RNG.normal(size=(200, 3)), RNG.choice(["a", "b", "c"], 200)
WORDS = ["".join(RNG.choice(list("abcé猫"), 7)) for _ in range(200)]
STORIES = [" ".join(RNG.choice(WORDS[:40], 8)) for _ in range(200)]
LOANS = pl.DataFrame(
    {
        "id": [f"{row:04}" for row in range(200)],
        "income": np.where(ROWS[:, 0] > 1, np.nan, ROWS[:, 0]),
        "age": [None, *range(199)],
        "home": [None, "NA", "own", "rent"] * 50,
        "town": WORDS[:100] * 2,
        "story": STORIES,
        "opened": [None, *(datetime.date(2020, 1, 1 + row % 28) for row in range(199))],
        "member": [True, False, None, True] * 50,
    }
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nkn"


def reloaded(model, path):
    save_model(model, path)
    return load_model(path)


def assert_same_answers(loaded, model, X):
    for queries in (X, None):
        np.testing.assert_array_equal(loaded.kneighbors(queries), model.kneighbors(queries))
        np.testing.assert_array_equal(loaded.shares(queries), model.shares(queries))


@pytest.mark.parametrize(
    ("X", "settings"),
    [
        (ROWS, {}),
        (ROWS.astype(np.float32), {"metric": "cosine"}),
        (ROWS, {"scale": "quantile", "metric_params": {"p": 1, "w": np.arange(3)}}),
        (ROWS, {"scale": [1, 2, 3], "p": np.inf}),
        (ROWS, {"metric": "mahalanobis"}),
        (abs(ROWS[:, :1] - ROWS[:, 0]), {"metric": "precomputed"}),
        (pd.DataFrame(ROWS, columns=list("xyz")), {"scale": "robust"}),
        (sparse.csr_array(ROWS), {}),
        (sparse.csr_array(ROWS), {"scale": "standard"}),
        (sparse.csr_array(ROWS), {"scale": "quantile"}),
        (WORDS, {}),
        (STORIES, {}),
        (LOANS, {}),
        (LOANS, {"metric": "gower", "roles": {"home": ["NA", "rent", "own"]}}),
        (LOANS.drop("story"), {"encoding": "autoencoder"}),
    ],
)
def test_a_loaded_model_answers_bit_for_bit_as_the_saved_one(path, X, settings):
    model = Model.fit(X, LABELS, FeatureSettings(**settings))
    loaded = reloaded(model, path)
    assert_same_answers(loaded, model, X[:20])
    assert loaded.features.columns == model.features.columns
    assert_same_answers(pickle.loads(pickle.dumps(loaded)), model, X[:20])


def test_settings_and_weights_are_kept(path):
    vote = VoteSettings(np.int64(3), "rank", "all", "nearest", {"a": 2}, 1 - np.eye(3))
    weights, search = np.arange(200) % 3, SearchSettings("brute", 7)
    model = Model.fit(ROWS, LABELS, vote=vote, search=search, sample_weight=weights)
    loaded = reloaded(model, path)
    assert_same_answers(loaded, model, ROWS)
    assert loaded.rows.settings == search
    assert loaded.vote_settings.class_weight == {"a": 2}


@pytest.mark.parametrize(
    "mapping",
    [
        ColumnWeights(np.arange(3.0)),
        Projection(ROWS[:3, :2]),
        Network((ROWS[:3], ROWS[3:6]), (ROWS[6], ROWS[7])),
    ],
)
def test_learned_maps_are_kept(path, mapping):
    plain = Model.fit(ROWS, LABELS)
    model = Model.from_parts(*plain.features.with_mapping(mapping, ROWS), plain.outputs)
    assert_same_answers(reloaded(model, path), model, ROWS)


@pytest.mark.parametrize("learn", LEARNERS)
@pytest.mark.parametrize("X", [ROWS.astype(np.float32), LOANS.drop("story")])
def test_a_tuned_and_calibrated_ensemble_is_kept(path, X, learn):
    settings = TuningSettings([3, 5], "uniform", "euclidean", None, learn, ensemble="mlp")
    model = calibrate(tune(X[:150], LABELS[:150], settings).model, X[150:], LABELS[150:])
    loaded = reloaded(model, path)
    assert_same_answers(loaded, model, X[150:])
    assert loaded.tuning.by("n_neighbors") == model.tuning.by("n_neighbors")
    np.testing.assert_array_equal(loaded.calibration.scores, model.calibration.scores)


@pytest.mark.parametrize("X", [ROWS, LOANS.drop("story")])
def test_a_model_grows_before_and_after_a_save(path, X):
    model = Model.fit(X[:150], LABELS[:150]).extended(X[150:170], LABELS[150:170])
    loaded = reloaded(model, path).extended(X[170:], LABELS[170:])
    assert_same_answers(loaded, model.extended(X[170:], LABELS[170:]), X)


def test_ids_and_original_values_are_kept(path):
    extras = {
        "seen": [datetime.datetime(2020, 1, 1, 12), None] * 100,
        "at": [datetime.time(12), None] * 100,
        "wait": [datetime.timedelta(1), None] * 100,
        "price": [decimal.Decimal("1.10"), None] * 100,
        "tags": [["a", "b"], None] * 100,
        "nothing": [None] * 200,
    }
    frame = LOANS.hstack(pl.DataFrame(extras))
    model = Model.fit(frame, LABELS, FeatureSettings(roles={"tags": "ignored"}))
    features = reloaded(model, path).features
    assert_frame_equal(features.originals, frame)
    assert features.ids[7] == "0007"


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([-1, 2**62]),
        np.array([1.0, 2.0], np.float32),
        np.array([b"no", b"yes"]),
        np.array(["007", "猫\x00\udc80"], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
        np.array([datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
    ],
)
def test_labels_keep_their_type(path, classes):
    labels = np.tile(classes, 100)
    model = Model.fit(ROWS, labels, vote=VoteSettings(1))
    predicted = reloaded(model, path).predict(ROWS)
    assert predicted.dtype == model.classes.dtype
    assert predicted.tolist() == labels.tolist()


def test_several_outputs(path):
    model = Model.fit(ROWS, np.c_[LABELS, LABELS[::-1]])
    np.testing.assert_array_equal(reloaded(model, path).predict(ROWS), model.predict(ROWS))


@pytest.mark.parametrize(
    "settings",
    [
        {"features": FeatureSettings(metric=lambda a, b: abs(a - b).sum())},
        {"vote": VoteSettings(weights=np.ones_like)},
    ],
)
def test_a_function_is_refused_and_the_old_file_stays(path, settings):
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match="is a function cannot be saved"):
        save_model(Model.fit(ROWS, LABELS, **settings), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", None), mmap.mmap)


def test_coded_categories_and_text_are_mapped_and_not_encoded_again(path, monkeypatch):
    monkeypatch.setattr(container, "_MAPPED_FROM", 0)
    settings = FeatureSettings(roles={"town": "category", "id": "text"})
    loaded = reloaded(Model.fit(LOANS, LABELS, settings), path)
    dense, codes, strings, prose = loaded.rows.points.blocks
    assert all(map(is_mapped, [dense, codes, strings.letters, prose.data, prose.indices]))


@pytest.mark.parametrize("scale", [None, "standard"])
def test_large_rows_are_mapped_and_not_copied(path, scale):
    rows = RNG.random((80_000, 64), np.float32)
    model = Model.fit(rows, np.arange(80_000) % 2, FeatureSettings(scale=scale))
    loaded = reloaded(model, path)
    assert is_mapped(loaded.rows.points) and is_mapped(loaded.features.originals)
    assert scale or path.stat().st_size < 1.1 * rows.nbytes
    save_model(loaded, path)  # over the very file that it maps
    np.testing.assert_array_equal(loaded.rows.points, load_model(path).rows.points)


def test_loading_and_predicting_need_no_scikit_learn(path):
    save_model(Model.fit(LOANS, LABELS, FeatureSettings(encoding="autoencoder")), path)
    script = (
        "import sys; from nearkin.files import load_model; model = load_model(sys.argv[1]);"
        "model.predict(model.features.originals);"
        "assert not {'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def first_format(name):
    return load_model(Path(__file__).parent / "models" / f"format-1-{name}.nkn")


def test_a_first_format_model_of_numbers_still_opens():
    """It holds (0, 0) a, (4, 0) b, (0, 30) b; min-max scaled, Manhattan, k=2, by distance."""
    model = first_format("numbers")
    assert model.predict([[1, 0], [3, 0]]).tolist() == ["a", "b"]
    np.testing.assert_allclose(model.shares([[1, 0]]), [[0.75, 0.25]])


def test_a_first_format_model_of_a_table_still_opens():
    """It holds ages 20, 40 and blank; homes own, rent, rent; and words. Unscaled, k=1."""
    model = first_format("table")
    query = pl.DataFrame({"Word": ["cart"], "HOME": ["Rent"], "age": [38]})
    distances, rows = model.kneighbors(query, 3)
    assert model.features.ids[rows[0]].tolist() == ["008", "009", "007"]
    np.testing.assert_allclose(distances[0] ** 2, [4, 64 + 100 + 2, 324 + 2 + 2 / 16])
    assert model.predict(query).tolist() == [2]


def test_a_first_format_model_of_prose_still_opens():
    model = first_format("prose")
    assert model.predict(["the wheat harvest", "interest rates"]).tolist() == ["grain", "money"]


@pytest.mark.parametrize(("name", "step"), [("ranks", 0.75), ("sparse", 1), ("sparse-ranks", 0.75)])
def test_first_format_scalings_still_open(name, step):
    """Each holds (0, 0), (4, 0), (0, 30), by Manhattan; the two zeros share the rank 0.25."""
    distances, rows = first_format(name).kneighbors([[4, 0]], 3)
    assert (distances.tolist(), rows.tolist()) == ([[0, step, 2 * step]], [[1, 0, 2]])


def test_a_first_format_model_with_all_that_can_be_learned_still_opens():
    """It holds (0, 0) a, (4, 0) b, (0, 3) b, and k=1.

    The second column counts double, a tree that cuts the first at 2 adds 7 to the square, and half
    of the vote is that of a network which always says 1 to 3.
    """
    model = first_format("learned")
    np.testing.assert_allclose(model.kneighbors([[1, 0]], 3)[0] ** 2, [[1, 9 + 7, 1 + 36]])
    np.testing.assert_allclose(model.shares([[1, 0]]), [[0.625, 0.375]])
    assert model.tuning.by("n_neighbors") == {1: 0.75, 2: 0.5}
    assert model.calibration.scores.tolist() == [0.1, 0.2, 0.4, 0.9]


def test_the_first_format_files_hold_every_kind_of_record():
    saved = b"".join(file.read_bytes() for file in Path(__file__).parent.glob("models/*"))
    assert not [kind for kind in RECORDS if f'{{"{kind.__name__}":'.encode() not in saved]
