import pickle
import signal
import sys
import threading

import numba
import numpy as np
import pytest
from scipy.spatial.distance import cdist, minkowski
from search_oracle import assert_exact, distance_table

from nearkin.metrics import Objects, Strings, as_sparse, make_metric
from nearkin.search import Searcher

ROWS = np.random.default_rng(0).normal(size=(300, 4))


def searcher_for(function, points=ROWS, algorithm="auto", **params):
    return Searcher(points, make_metric(function, points, params=params), algorithm)


@numba.njit
def compiled_minkowski(a, b, p=1.0):
    return (np.abs(a - b) ** p).sum() ** (1 / p)


def test_the_function_sees_the_users_own_objects_and_keeps_no_reference():
    sets = [frozenset(np.flatnonzero(row > 0).tolist()) for row in ROWS]
    known, references = set(map(id, sets)), sys.getrefcount(sets[0])

    def unshared(a, b):
        assert id(a) in known and id(b) in known
        return len(a ^ b)

    assert_exact(searcher_for(unshared, Objects(sets)), Objects(sets[:5]), 3)
    after = sys.getrefcount(sets[0])
    assert after == references


@pytest.mark.parametrize("function", [minkowski, compiled_minkowski])
def test_parameters_are_keyword_arguments(function):
    expected = cdist(ROWS[:3], ROWS, "minkowski", p=3)
    for name, params in ((function, {"p": 3}), ("pyfunc", {"func": function, "p": 3})):
        metric = pickle.loads(pickle.dumps(make_metric(name, ROWS, params=params)))
        np.testing.assert_allclose(distance_table(metric, ROWS[:3], ROWS), expected)
        assert metric.calls_python == (function is minkowski)
        assert metric.triangle and metric.trees_on_request


def test_strings_and_sparse_rows_arrive_as_such():
    words = Strings.of(["a", "abc"])
    assert make_metric(lambda a, b: len(a + b), words).between(words, words).tolist() == [2, 6]
    rows = as_sparse(np.diag([2.0, 3.0]), True)
    metric = make_metric(lambda a, b: (a @ b.T)[0, 0], rows)
    assert metric.between(rows, rows).tolist() == [4, 9]


def test_the_training_rows_cannot_be_changed():
    def scribble(a, b):
        b[0] = 0.0
        return 1.0

    rows = ROWS.copy()
    with pytest.raises(ValueError, match="read-only"):
        searcher_for(scribble, rows).nearest(ROWS[:1], 1)
    searcher_for(numba.njit(scribble), rows).nearest(ROWS[:1], 1)
    assert (rows == ROWS).all()


def test_a_compiled_function_with_a_float32_signature():
    first_gap = numba.njit("f4(f4[::1], f4[::1])")(lambda a, b: abs(a[0] - b[0]))
    rows = ROWS.astype(np.float32)
    metric = make_metric(first_gap, rows)
    assert not metric.calls_python
    assert (distance_table(metric, rows[:1], rows)[0] == abs(rows[:, 0] - rows[0, 0])).all()


@pytest.mark.parametrize(
    ("act", "error"),
    [
        (lambda: {}["lost"], KeyError),
        (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
    ],
)
def test_an_exception_or_ctrl_c_stops_the_search_at_once(act, error):
    threads = []

    def fails_later(a, b):
        threads.append(threading.current_thread())
        return act() if len(threads) == 5000 else 1.0

    with pytest.raises(error):
        searcher_for(fails_later).nearest(np.tile(ROWS, (9, 1)), 3, n_jobs=2)
    assert threads == [threading.current_thread()] * 5000


def test_a_compiled_functions_exception_reaches_the_caller():
    @numba.njit
    def picky(a, b):
        if b[0] > 1:
            raise LookupError("too far east")
        return 1.0

    with pytest.raises(LookupError, match="too far east"):
        searcher_for(picky).nearest(ROWS, 3)


@pytest.mark.parametrize("wrap", [lambda function: function, numba.njit])
@pytest.mark.parametrize("result", [np.nan, -1.0])
def test_a_result_that_is_no_distance_is_refused(wrap, result):
    with pytest.raises(ValueError, match="NaN or a negative"):
        searcher_for(wrap(lambda a, b: result)).nearest(ROWS[:1], 1)


def test_a_result_that_is_no_number_is_refused():
    with pytest.raises(TypeError, match="NoneType"):
        searcher_for(lambda a, b: None).nearest(ROWS[:1], 1)
    with pytest.raises(ValueError, match="needs a function"):
        make_metric("pyfunc", ROWS)


@pytest.mark.parametrize("algorithm", ["ball_tree", "cover_tree"])
def test_a_tree_that_is_asked_for_saves_calls_and_passes_exceptions_on(algorithm):
    calls = []

    def gap(a, b):
        calls.append(1)
        return abs(a - b)

    searcher = searcher_for(gap, Objects(ROWS[:, 0].tolist()), algorithm)
    assert_exact(searcher, Objects([0.1, -2.0]), 3)
    calls.clear()
    searcher.nearest(Objects([0.5]), 3)
    assert len(calls) < len(ROWS) / 2
    with pytest.raises(TypeError, match="unsupported operand"):
        searcher.nearest(Objects(["far"]), 3)
