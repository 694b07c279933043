"""Published results, out of the commands. The glass counts are those of Weka 3.6.14's IBk."""

import pytest

UNSCALED = "--metric euclidean --scale none"


def test_the_33_points(nearkin):
    nearkin(f"train points --k 6 --weights distance {UNSCALED} -o points.nkn")
    (found,) = nearkin("explain points.nkn --row 0.35,0.38 --json").json
    assert [neighbor["id"] for neighbor in found["neighbors"]] == [3, 12, 0, 15, 13, 30]
    assert found["votes"] == pytest.approx({"0": 0.3879, "1": 0.4911, "2": 0.1209}, abs=5e-5)
    assert found["prediction"] == 1
    assert "0.4911" in nearkin("explain points.nkn --row 0.35,0.38").out
    centroid = nearkin("predict points.nkn --row 0.35,0.38 --weights centroid")
    assert centroid.column("prediction") == ["0"]


def test_a_new_iris(nearkin, iris_model):
    (found,) = nearkin("explain iris.nkn --row 7,3,4.8,1.5 --json").json
    assert found["prediction"] == "Iris-versicolor"
    assert [neighbor["id"] for neighbor in found["neighbors"]] == [52, 50, 76, 86, 77]


def test_every_third_iris(nearkin):
    found = nearkin(f"evaluate iris --every 3 --k 7 --weights uniform {UNSCALED} --json").json
    assert (found["correct"], found["total"], found["accuracy"]) == (48, 50, 0.96)
    assert [(row["id"] + 1, row["file_row"]) for row in found["wrong"]] == [(78, 79), (84, 85)]


@pytest.mark.parametrize(
    ("metric", "k", "correct"),
    [
        ("euclidean", 1, 150),
        ("manhattan", 1, 156),
        ("chebyshev", 1, 143),
        ("euclidean", 5, 143),
        ("manhattan", 5, 150),
        ("chebyshev", 5, 137),
    ],
)
def test_glass_by_leave_one_out(nearkin, metric, k, correct):
    votes = f"--k {k} --weights uniform --ties all --tie-break lowest"
    found = nearkin(f"evaluate glass --loo --metric {metric} --scale minmax {votes} --json").json
    assert (found["correct"], found["total"]) == (correct, 214)
    assert found["accuracy_by"]["n_neighbors"][str(k)] == correct / 214
    if k == 1:
        by_metric = {"euclidean": 150 / 214, "manhattan": 156 / 214, "chebyshev": 143 / 214}
        assert by_metric.items() <= found["accuracy_by"]["metric"].items()
