"""The library on a machine that fills up, kills it, shares it among threads and forks it."""

import gzip
import multiprocessing
import os
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from command_line import FIXED, loans, spawn

from nearkin import KNeighborsClassifier, load, read_table
from nearkin.files import limits, write_table
from nearkin.files.unpacking import unpacked

TABLE = loans(400)
X, Y = TABLE.drop("region"), TABLE["region"].to_numpy()
pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="these are POSIX faults")

# The limit on a file's size ends the process in the middle of its write, or fails the write.
SAVE_PAST_LIMIT = """
import resource, signal, sys
from nearkin.files import load_model, save_model
model = load_model(sys.argv[1])
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
save_model(model, sys.argv[1])
"""


@pytest.mark.parametrize("is_killed", [True, False])
def test_a_save_that_is_killed_or_runs_out_of_room_leaves_the_old_model(tmp_path, is_killed):
    path, model = tmp_path / "loans.nkn", KNeighborsClassifier().fit(X, Y)
    model.save(path)
    command = [sys.executable, "-c", SAVE_PAST_LIMIT, path, "SIG_DFL" if is_killed else "SIG_IGN"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == (-signal.SIGXFSZ if is_killed else 1)
    assert is_killed or "File too large" in ended.stderr
    assert list(tmp_path.iterdir()) == [path] or (is_killed and sys.platform != "linux")
    np.testing.assert_array_equal(load(path).predict_proba(X), model.predict_proba(X))


def test_a_home_that_cannot_be_written_costs_only_time(tmp_path):
    home = tmp_path / "home"
    home.touch()  # not even root can make a folder in a file
    kept = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    process = spawn(f"evaluate iris --every 3 {FIXED} --json", env=kept | {"HOME": str(home)})
    out, err = process.communicate()
    assert (process.returncode, b'"total": 50' in out) == (0, True), err


@pytest.mark.parametrize("rows", [X, X.select("age", "income").to_numpy()], ids=["frame", "array"])
def test_eight_threads_on_one_fresh_model_agree_with_one(rows):
    expected = KNeighborsClassifier(weights="rank").fit(rows[:300], Y[:300]).predict_proba(rows)
    model = KNeighborsClassifier(weights="rank").fit(rows[:300], Y[:300])

    def ask(size):
        starts = range(0, len(rows), size)
        return np.vstack([model.predict_proba(rows[at : at + size]) for at in starts])

    with ThreadPoolExecutor(8) as pool:
        for found in pool.map(ask, [1, 1, 1, 1, 7, 7, 100, 400]):
            np.testing.assert_array_equal(found, expected)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_answers_or_says_why_not_and_never_hangs():
    model = KNeighborsClassifier().fit(X, Y)
    expected, unseen = model.predict(X), X.with_columns(city=pl.lit("Rome"))
    first, typed = X[:1], X.cast(pl.String).cast({"age": pl.Int64})

    def child():
        np.testing.assert_array_equal(model.predict(X), expected)
        assert model.predict(first) == expected[0]
        for work in (
            lambda: model.predict(unseen),
            lambda: model.predict(typed),
            lambda: model.fit(X, Y),
            lambda: read_table("iris"),
            lambda: write_table(X),
        ):
            with pytest.raises(RuntimeError, match=r"forked.*spawn"):
                work()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(40)
    process.kill()
    assert process.exitcode == 0


def test_a_class_for_each_row_takes_memory_by_the_rows_and_not_their_square():
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    model = KNeighborsClassifier(weights="distance")
    model.fit(rows, np.arange(len(rows))).predict(rows)  # compiling is not to be counted
    tracemalloc.start()
    predicted = model.fit(rows, np.arange(len(rows))).predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predicted.tolist() == list(range(len(rows)))
    assert peak < 2000 * len(rows)


def test_runaway_unpacking_is_refused_before_any_of_it_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 20_000_000)
    bomb = gzip.compress(b"1,a\n" * 10_000_000) * 100
    with pytest.raises(ValueError, match="unpacks to over 250 times"):
        next(unpacked(iter([bomb]), limited=True))
