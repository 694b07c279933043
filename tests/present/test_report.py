"""The one-file report, for every kind of model, and in a real browser."""

import json
import re

import numpy as np
import polars as pl
import pytest
from browser import needs_chromium, open_page
from bundled import bundled
from plotly.offline import get_plotlyjs
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV
from nearkin.present import report
from nearkin.present.report import write_report

RANDOM = np.random.default_rng(0)
ROWS, LABELS = RANDOM.normal(size=(40, 3)), np.arange(40) % 3
WORDS = [f"w{n**3}" for n in range(40)]
DAYS = np.datetime64("2020-01-01") + np.arange(40)


def titles_in(path):
    figures = re.findall(r'"application/json">(.*?)</script>', path.read_text("utf-8"))
    return [json.loads(figure)["layout"]["title"]["text"] for figure in figures]


@needs_chromium
def test_a_browser_draws_every_plot_without_an_error(tmp_path):
    model = KNeighborsClassifier().fit(*bundled("iris"))
    write_report(model, tmp_path / "iris.html", [[7, 3, 4.8, 1.5]])
    page = open_page(tmp_path / "iris.html")
    assert page["errors"] == []
    assert [plot["title"] for plot in page["plots"]] == titles_in(tmp_path / "iris.html")
    assert len(page["plots"]) == 8 and all(plot["marks"] for plot in page["plots"])
    petals = page["plots"][0]
    assert petals["title"] == "Training rows by petal_length and petal_width"
    assert petals["marks"] >= 151 and "query 0: Iris-versicolor" in petals["text"]
    assert petals["hover"].startswith("row 0: Iris-setosa")


@needs_chromium
def test_markup_stays_text_in_the_page_and_in_hover_boxes(tmp_path):
    labels = ['<a href="x">a</a>', "</script><img src=x>", "<i>&amp;%{y}$x$</i>"]
    X = pl.DataFrame({"<u>id</u>": [f"<s>{n}</s>" for n in range(40)], "<sup>a": ROWS[:, 0]})
    X = X.with_columns(pl.Series("<img src=y>", ROWS[:, 1]))
    y = [labels[n] for n in LABELS]
    model = KNeighborsClassifier(roles={"<u>id</u>": "id"}).fit(X, y)
    write_report(model, tmp_path / "page.html", X[:4], y[:4], title="<img src=z>")
    page = open_page(tmp_path / "page.html")
    assert page["errors"] == []
    assert not {"a", "img", "i", "u", "s", "sup"} & set(page["tags"])
    assert all(label in page["text"] and label in page["plots"][0]["text"] for label in labels)
    assert page["plots"][0]["hover"].startswith("<u>id</u> <s>1</s>: </script><img src=x><sup>a")


@pytest.mark.parametrize(
    ("X", "settings"),
    [
        (ROWS[:, :1], {}),
        (np.ones((40, 3)), {}),
        (csr_array(ROWS), {"metric": "cosine"}),
        (WORDS, {}),
        ([{n, n // 2, 99} for n in range(40)], {"metric": lambda a, b: len(a ^ b)}),
        (cdist(ROWS, ROWS), {"metric": "precomputed"}),
        (csr_array(cdist(ROWS, ROWS)), {"metric": "precomputed"}),
        (np.where(ROWS > 1.5, np.nan, ROWS), {"metric": "nan_euclidean", "ties": "first"}),
        (ROWS[:, :2], {"weights": lambda distances: 1 / (1 + distances), "cost": 1 - np.eye(3)}),
        (pl.DataFrame({"day": DAYS, "kind": ["a", "b"] * 20, "word": WORDS, "x": ROWS[:, 0]}), {}),
        (pl.DataFrame({"kind": ["a", "b"] * 20, "size": ["s", "s", "m", None] * 10}), {}),
    ],
)
def test_every_kind_of_model_has_a_report(X, settings, tmp_path):
    model = KNeighborsClassifier(**settings).fit(X, LABELS, sample_weight=np.arange(40) % 7)
    write_report(model, tmp_path / "page.html", X[:3], LABELS[:3])
    titles = " ".join(titles_in(tmp_path / "page.html"))
    assert all(word in titles for word in ("Training rows", "regions", "Confusion", "against k"))


def test_a_model_of_one_row_excuses_what_it_cannot_show(tmp_path):
    write_report(KNeighborsClassifier(1).fit([[1, 2]], ["a"]), tmp_path / "page.html")
    assert "Confusion matrix: not drawn" in (tmp_path / "page.html").read_text("utf-8")


def test_a_condensed_model_is_not_judged_on_its_own_rows(tmp_path):
    model = KNeighborsClassifier().fit(*bundled("iris")).condensed()
    write_report(model, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Condensing kept these of 150 rows" in page and "leave-one-out" not in page


def test_a_learned_distance_given_its_own_rows_scores_chance_on_random_labels(tmp_path):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 6)), random.integers(2, size=300)
    model = KNeighborsClassifierCV(
        5, weights="uniform", metric="euclidean", scale=None, learn="forest"
    )
    write_report(model.fit(X, y), tmp_path / "page.html", X, y)
    right = re.search(r"(\d+) of 300 right", " ".join(titles_in(tmp_path / "page.html")))[1]
    assert int(right) < 180


def test_a_million_rows_are_sampled(tmp_path):
    rows = RANDOM.normal(size=(1_000_000, 3))
    model = KNeighborsClassifier().fit(rows, (rows[:, 0] * 4).astype(int) % 26)
    write_report(model, tmp_path / "page.html", rows[:30_000] + 0.01)
    page = (tmp_path / "page.html").read_bytes()
    assert len(page) < 10_000_000
    assert b"1,000,000" in page and b"A sample of" in page and b"20 of the 30,000" in page


def test_a_page_that_would_be_too_large_draws_fewer_rows(tmp_path, monkeypatch):
    model = KNeighborsClassifier().fit([f"{n}{'<' * 40}" for n in range(1_200)], [0, 1] * 600)
    monkeypatch.setattr(report, "MOST_BYTES", len(get_plotlyjs()) + 1_500_000)
    write_report(model, tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < report.MOST_BYTES
    assert b"A sample of" in (tmp_path / "page.html").read_bytes()


def test_a_wrong_column_leaves_no_file(tmp_path):
    with pytest.raises(ValueError, match="no column 'z'"):
        write_report(
            KNeighborsClassifier().fit(ROWS, LABELS), tmp_path / "a.html", columns=[0, "z"]
        )
    assert not list(tmp_path.iterdir())
