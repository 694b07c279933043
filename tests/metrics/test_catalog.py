import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import VALID_METRICS, VALID_METRICS_SPARSE

from nearkin.metrics import METRIC_NAMES, Strings, as_sparse, make_metric
from nearkin.search.planner import check_algorithm

PAGE = (Path(__file__).parents[2] / "docs" / "distances.md").read_text("utf-8")


def test_every_name_that_scikit_learn_takes_is_taken():
    assert set().union(*VALID_METRICS.values()) <= set(METRIC_NAMES)
    rows = as_sparse(np.eye(3), True)
    for name in VALID_METRICS_SPARSE["brute"]:
        assert make_metric(name, rows).name == name


@pytest.mark.parametrize("p", [0.01, 0.5, 1.5, 2.7, 30.3])
def test_the_vector_power_is_accurate_over_the_whole_range(p):
    """The ruler's root is the C library's, so any error in a distance comes from the power."""
    rng = np.random.default_rng(0)
    span = min(250 / p, 140)
    for columns in (1, 32):
        rows = 10 ** rng.uniform(-span, span, (2000, 1)) * rng.uniform(0.5, 2, (2000, columns))
        rows[::5, 1:9] = 0
        got = make_metric("minkowski", rows, p).between(rows * 0, rows)
        expected = (rows**p).sum(axis=1) ** (1 / p)
        np.testing.assert_allclose(got, expected, rtol=1.5e-15 / min(p, 1))


def test_the_vector_power_survives_overflow_and_underflow():
    rows = np.array([[5e-324, 0], [1e-310, 0], [1e-200, 0], [1e150, 0], [0, 0], [1, 0]])
    for p in (0.5, 2.5, 1e12 + 0.5):
        got = make_metric("minkowski", rows, p).between(rows * 0, rows)
        np.testing.assert_allclose(got, rows[:, 0], rtol=1e-13)


def documented_metrics():
    rows = re.findall(r"^\| (`.*?) \| .* \| ([a-z, ]+) \| (yes|no) \|$", PAGE, re.MULTILINE)
    return {name: facts for names, *facts in rows for name in re.findall(r"`(\w+)`", names)}


def succeeds(function, *arguments):
    try:
        function(*arguments)
    except ValueError:
        return False
    return True


def test_the_manual_lists_every_metric():
    assert {*documented_metrics(), "pyfunc"} == set(METRIC_NAMES)


@pytest.mark.parametrize(("name", "facts"), documented_metrics().items())
def test_the_manual_is_right_about_trees_and_sparse_rows(name, facts):
    trees, takes_sparse = facts
    metric = make_metric(name, Strings.of(["a"]) if "levenshtein" in name else np.eye(2))
    for algorithm, word in (("kd_tree", "kd"), ("ball_tree", "balls"), ("cover_tree", "balls")):
        assert succeeds(check_algorithm, algorithm, metric) == (word in trees)
    rows = as_sparse(np.eye(2), True)
    assert succeeds(lambda: make_metric(name, rows).check(rows)) == (takes_sparse == "yes")


def test_the_manuals_examples_run():
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) == 4
    exec("\n".join(examples), {"__name__": __name__})
