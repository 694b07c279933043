"""What users do beside fit and predict, in the library and on the command line."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn import neighbors
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import nearkin
from benchmarks import data
from benchmarks.searches import CORES, compiling
from nearkin.files import write_table

FIXED = ["--k", "5", "--metric", "euclidean", "--weights", "uniform", "--scale", "standard"]
SCRIPT = """
import sys
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
train, new = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
coding = make_column_transformer(
    (StandardScaler(), make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(sparse_output=False),
)
model = make_pipeline(coding, KNeighborsClassifier(n_jobs=-1))
model.fit(train.drop(columns="label"), train["label"])
pd.Series(model.predict(new)).to_csv(sys.argv[3])
"""
_scratch = tempfile.TemporaryDirectory()
FOLDER = Path(_scratch.name)


@dataclass
class Feature:
    name: str
    jobs: Callable  # returns our job, the peer's name and the peer's job

    def contenders(self):
        ours, peer, theirs = self.jobs()
        return {"nearkin": lambda: compiling(ours), peer: lambda: theirs}


def _both(use):
    """The same calls on both classifiers."""

    def jobs():
        X, y, Q = data.draw(data.normal(20), 20_000, 4_000)
        ours, theirs = nearkin.KNeighborsClassifier, neighbors.KNeighborsClassifier
        return (
            lambda: use(ours(), X, y, Q),
            "scikit-learn",
            lambda: use(theirs(n_jobs=CORES), X, y, Q),
        )

    return jobs


def _one_row_at_a_time(model, X, y, Q):
    model.set_params(n_jobs=None).fit(X, y)
    return [model.predict(row) for row in Q[:1000, None]]


def _explain_or_list_neighbours(model, X, y, Q):
    model.fit(X, y)
    return (
        model.explain(Q)
        if hasattr(model, "explain")
        else (model.predict_proba(Q), model.kneighbors(Q))
    )


def _grow_or_refit(model, X, y, Q):
    for stop in range(200, len(X) + 1, 200):
        if hasattr(model, "partial_fit"):
            model.partial_fit(X[stop - 200 : stop], y[stop - 200 : stop])
        else:
            model.fit(X[:stop], y[:stop])
        model.predict(Q[:20])


def _frames():
    X, y, Q = data.draw(data.mixed, 50_000, 5_000)
    numbers = StandardScaler(), make_column_selector(dtype_include="number")
    coding = make_column_transformer(numbers, remainder=OneHotEncoder(sparse_output=False))
    pipeline = make_pipeline(coding, neighbors.KNeighborsClassifier(n_jobs=CORES))
    ours = nearkin.KNeighborsClassifier()
    return lambda: ours.fit(X, y).predict(Q), "scikit-learn", lambda: pipeline.fit(X, y).predict(Q)


def _reading():
    path = FOLDER / "read.csv"
    data.draw(data.mixed, 200_000, 0)[0].to_csv(path, index=False)
    return lambda: nearkin.read_table(path), "pandas", lambda: pd.read_csv(path)


def _writing():
    import polars as pl

    rng, path = np.random.default_rng(0), FOLDER / "written.csv"
    columns = {"prediction": rng.choice(["yes", "no"], 500_000), "confidence": rng.random(500_000)}
    frame = pd.DataFrame(columns)
    return (
        lambda: write_table(pl.DataFrame(columns), path),
        "pandas",
        lambda: frame.to_csv(path, index=False),
    )


def _saving_and_loading():
    X, y, _ = data.draw(data.normal(64), 500_000, 0)
    path = FOLDER / "model.nkn"

    def ours():
        nearkin.KNeighborsClassifier().fit(X, y).save(path)
        nearkin.load(path)

    def theirs():
        joblib.dump(neighbors.KNeighborsClassifier().fit(X, y), path)
        joblib.load(path)

    return ours, "joblib", theirs


def _process(*arguments):
    subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True, cwd=FOLDER
    )


def _commands(rows, queries, *steps):
    """Whole processes, beside a pandas and scikit-learn script that makes the same predictions."""
    commands = {
        "help": ["--help"],
        "train": ["train", "train.csv", "-o", "model.nkn", *FIXED],
        "predict": ["predict", "model.nkn", "new.csv", "-o", "out.csv"],
    }

    def run(names):
        for name in names:
            _process("-m", "nearkin", *commands[name])

    def jobs():
        X, y, Q = data.draw(data.mixed, rows, queries)
        X.assign(label=y).to_csv(FOLDER / "train.csv", index=False)
        Q.to_csv(FOLDER / "new.csv", index=False)
        if "train" not in steps:
            run(["train"])
        return (
            lambda: run(steps),
            "script",
            lambda: _process("-c", SCRIPT, "train.csv", "new.csv", "out.csv"),
        )

    return jobs


FEATURES = [
    Feature("library/predict_proba", _both(lambda m, X, y, Q: m.fit(X, y).predict_proba(Q))),
    Feature("library/kneighbors", _both(lambda m, X, y, Q: m.fit(X, y).kneighbors(Q, 20))),
    Feature("library/leave-one-out", _both(lambda m, X, y, Q: m.fit(X, y).predict(None))),
    Feature("library/one-row-calls", _both(_one_row_at_a_time)),
    Feature("library/explain", _both(_explain_or_list_neighbours)),
    Feature("library/partial_fit", _both(_grow_or_refit)),
    Feature("library/mixed-frame", _frames),
    Feature("files/read-csv", _reading),
    Feature("files/write-csv", _writing),
    Feature("files/save-and-load", _saving_and_loading),
    Feature("command/help", _commands(300, 50, "help")),
    Feature("command/predict-small", _commands(300, 50, "predict")),
    Feature("command/train-predict-200k", _commands(200_000, 20_000, "train", "predict")),
]
