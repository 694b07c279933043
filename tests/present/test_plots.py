"""What the figures hold. test_report.py has them drawn by a browser."""

import html
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from bundled import bundled
from scipy.spatial.distance import pdist
from sklearn.metrics import confusion_matrix

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV
from nearkin.present import plots
from nearkin.present.palette import COLORS, look_of

X, Y = bundled("iris")
QUERY = [[7, 3, 4.8, 1.5]]
PETALS = ["petal_length", "petal_width"]


@pytest.fixture(scope="module")
def iris():
    return KNeighborsClassifier().fit(X, Y)


def traces(figure):
    return {trace.name: trace for trace in figure.data}


def test_the_query_is_marked_among_the_petals(iris):
    assert plots.telling_columns(iris) == PETALS
    figure = plots.scatter(iris, QUERY, PETALS)
    (arrow,) = figure.layout.annotations
    assert (arrow.x, arrow.y) == (4.8, 1.5) and "Iris-versicolor" in arrow.text
    spokes = traces(figure)["neighbours"]
    ends = np.column_stack([spokes.x, spokes.y])[1::3]
    assert (ends == X[[52, 50, 76, 86, 77], PETALS].to_numpy()).all()
    assert "row 52" in traces(figure)["Iris-versicolor"].hovertext[2]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_projection_says_so_and_keeps_flat_distances(dimensions):
    random = np.random.default_rng(0)
    rows = random.normal(size=(400, dimensions)) @ random.normal(size=(dimensions, 9))
    figure = plots.scatter(KNeighborsClassifier().fit(rows, [0] * 400), dimensions=dimensions)
    places = np.column_stack([figure.data[0][axis] for axis in "xyz"[:dimensions]])
    assert pdist(places) == pytest.approx(pdist(rows))
    assert "projection" in figure.layout.title.subtitle.text


def test_a_large_model_is_sampled_but_keeps_neighbours_and_rare_classes():
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    model = KNeighborsClassifier().fit(rows, np.arange(20_000) == 77)
    figure = plots.scatter(model, [[0, 0]], max_rows=100)
    assert "of the 20,000 training rows" in figure.layout.title.subtitle.text
    assert len(traces(figure)["True"].x) == 1
    assert set(rows[model.kneighbors([[0, 0]])[1][0], 0]) <= set(traces(figure)["False"].x)


def test_26_classes_all_look_different():
    assert len({look_of(number)[:2] for number in range(26)}) == 26


def test_categories_are_named_on_their_axis():
    figure = plots.scatter(KNeighborsClassifier().fit(*bundled("penguins")), None, ["island", 2])
    assert figure.layout.xaxis.ticktext == ("Biscoe", "Dream", "Torgersen")


@pytest.mark.parametrize("columns", [["petal_length", "petals"], ["petal_length"], "ab", [0, 4]])
def test_columns_that_cannot_be_drawn_are_refused(iris, columns):
    with pytest.raises(ValueError, match=r"list of 2 columns|Choose from the columns 'sepal"):
        plots.scatter(iris, columns=columns)


@pytest.mark.parametrize("columns", [PETALS, PETALS[::-1]])
def test_the_regions_of_two_columns_are_the_models_own(columns):
    model = KNeighborsClassifier(metric="manhattan", class_weight={"Iris-setosa": 9})
    tints = plots.regions(model.fit(X[PETALS], Y), columns=columns).data[0]
    grid = pl.DataFrame(
        dict(zip(columns, map(np.ravel, np.meshgrid(tints.x, tints.y)), strict=True))
    )
    inside = tints.z.ravel() < len(COLORS)
    assert inside.mean() > 0.95
    assert (model.classes_[tints.z.ravel()[inside]] == model.predict(grid)[inside]).all()


def test_other_regions_are_labelled_as_a_stand_ins(iris):
    assert "stand-in" in plots.regions(iris, columns=PETALS).layout.title.subtitle.text


def test_the_confusion_matrix(iris):
    predicted = iris.predict(None)
    counts = [
        [int(cell or 0) for cell in row] for row in plots.confusion(Y, predicted).data[0].text
    ]
    assert counts == confusion_matrix(Y, predicted).tolist()
    many = plots.confusion(np.arange(5_000), np.arange(5_000) // 2 * 2)
    assert len(many.data[0].text) == 41 and "2,500 of 5,000" in many.layout.title.text


def test_an_untuned_model_is_scored_by_leave_one_out(iris):
    line = traces(plots.score_by_k(iris))["distance"]
    refits = (KNeighborsClassifier(int(k), weights="distance").fit(X, Y) for k in line.x)
    assert line.y.tolist() == [model.score(None, Y) for model in refits]


def test_a_tuned_model_shows_each_metric_and_weighting():
    grid = {"weights": ["uniform", "rank"], "metric": ["euclidean", "manhattan"]}
    model = KNeighborsClassifierCV([1, 3, 9], **grid, scale=None, learn=None).fit(X, Y)
    lines = [trace for trace in plots.score_by_k(model).data if trace.name != "chosen"]
    assert len(lines) == 4
    drawn = np.concatenate([line.y for line in lines])
    assert sorted(drawn) == pytest.approx(sorted(model.cv_results_["mean_test_score"]))


def test_column_weights_show_a_column_that_drowns_the_others():
    figure = plots.column_weights(KNeighborsClassifier(scale=None).fit(*bundled("penguins")))
    assert figure.layout.yaxis.ticktext[0] == "body_mass_g" and figure.data[0].x[0] > 0.9


def test_condensed_rows_stand_out(iris):
    figure = plots.condensed(iris, [0, 60, 61, 149], PETALS)
    assert [len(trace.x) for trace in figure.data] == [49, 48, 49, 1, 2, 1]
    with pytest.raises(ValueError, match="row numbers below 150"):
        plots.condensed(iris, [150])


def test_markup_is_inert():
    label = "<b>&amp;$x$%{y}"
    model = KNeighborsClassifier(1).fit([[0, 1], [1, 0]], [label, "plain"])
    name = plots.scatter(model).data[0].name
    assert html.unescape(name) == label and not set(name) & set("<${")


def test_without_plotly_the_error_says_what_to_do():
    code = "import sys; sys.modules['plotly'] = None; import nearkin.present.report"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "`plot` extra" in run.stderr.splitlines()[-1]


def test_an_outlier_or_a_column_of_blanks_is_not_telling():
    labels = np.r_[np.arange(99) % 2, 2]
    X = np.random.default_rng(0).normal(size=(100, 4)) + labels[:, None] * [0, 2, 9, 2]
    X[-1, 0], X[10:, 2] = 1e6, np.nan
    assert plots.telling_columns(KNeighborsClassifier().fit(X, labels)) == ["x1", "x3"]
