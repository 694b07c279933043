"""The terminal, the notebook, JSON and frames."""

import datetime
import io
import json
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from bundled import bundled
from rich.cells import cell_len
from rich.console import Console

from nearkin import KNeighborsClassifier
from nearkin.escaping import printable
from nearkin.present import explain_batches, write_json

MARKUP = ["[bold red]a[/]", "<img src=x>", "\x1b[2Jb\r\n\u202e"]


def printed(thing, **settings):
    file = io.StringIO()
    Console(file=file, **settings).print(thing)
    return file.getvalue()


@pytest.fixture(scope="module")
def marked_up():
    X = pl.DataFrame({MARKUP[2]: MARKUP, MARKUP[1]: MARKUP, MARKUP[0]: [1.0, 2, 3]})
    roles = {MARKUP[2]: "id", MARKUP[1]: "category"}
    return KNeighborsClassifier(2, roles=roles).fit(X, MARKUP).explain(X, MARKUP[::-1])


@pytest.fixture(scope="module")
def iris():
    X, y = bundled("iris")
    held = np.arange(150) % 3 == 2
    model = KNeighborsClassifier(7).fit(X.filter(~held), y.filter(~held))
    return model.explain(X.filter(held), y.filter(held))


def test_markup_and_control_codes_stay_text_in_a_terminal(marked_up):
    text = printed(marked_up, width=200)
    assert all(printable(value) in text for value in MARKUP)
    assert printable(MARKUP[2]) == r"\x1b[2Jb\r\n\u202e"
    assert not set(text) & set("\x1b\r\u202e")
    assert "\x1b[2J" not in printed(marked_up, force_terminal=True)


def test_markup_stays_text_in_a_notebook(marked_up):
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(marked_up._repr_html_() + marked_up[0]._repr_html_())
    assert "table" in tags and "img" not in tags
    assert "<img src=x>" in "".join(texts)


def test_colour_only_in_a_terminal(iris):
    assert "\x1b[" in printed(iris[0], force_terminal=True, color_system="standard")
    assert "\x1b" not in printed(iris[0]) + str(iris[0])


def test_chinese_text_keeps_the_columns_aligned():
    X = pl.DataFrame({"城市": ["北京", "上海市浦东", "x"] * 2, "高度": [1.0, 2, 3, 4, 5, 6]})
    model = KNeighborsClassifier(6, scale=None).fit(X, ["甲", "b", "丙丙丙"] * 2)
    lines = str(model.explain(X[:1])[0]).splitlines()
    ends = {cell_len(line[: line.rindex("0.1667")]) for line in lines if "0.1667" in line}
    (heading,) = (line for line in lines if "weight " in line)
    assert ends == {heading.index("weight")}


@pytest.mark.parametrize("width", [50, 80, 160])
def test_a_wide_table_fits_and_keeps_the_column_that_matters(width):
    X = np.random.default_rng(0).normal(size=(40, 500))
    X[:, 321] *= 1000
    text = printed(KNeighborsClassifier().fit(X[1:], np.arange(39) % 2).explain(X[:1]), width=width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert f"{X[0, 321]:.7g}" in text
    assert "more columns" in " ".join(text.split())


def test_many_explanations_and_many_classes_are_cut_short():
    model = KNeighborsClassifier(150).fit(np.arange(300)[:, None], np.arange(300))
    explanations = model.explain(np.zeros((9, 1)))
    assert "and 4 more" in repr(explanations) and "and 4 more" in explanations._repr_html_()
    assert "143 other classes" in str(explanations[0])
    assert len(explanations[0].votes) == len(explanations[0].neighbors) == 150


def test_json_is_strict():
    days = [datetime.date(2020, 1, day) for day in (1, 2, 3)]
    X = pl.DataFrame({"size": [1.0, float("nan"), 3.0], "day": days})
    model = KNeighborsClassifier(3).fit(X, [True, False, True])
    file = io.BytesIO()
    write_json(explain_batches(model.model_, [X[:1], X[1:]]), file)
    _, blank, _ = json.loads(file.getvalue(), parse_constant=pytest.fail)
    assert (blank["query"], blank["prediction"]) == (1, True)
    assert blank["values"] == {"size": None, "day": "2020-01-02"}
    assert blank["votes"] == pytest.approx({"False": 1 / 3, "True": 2 / 3})
    assert {"id": 1, "label": False, "distance": 0}.items() <= blank["neighbors"][0].items()


def test_the_frame_of_neighbours_matches_the_records(iris):
    frame = iris.to_frame(values=True)
    pairs = [(one, row) for one in iris for row in one.neighbors]
    assert frame["query", "prediction", "neighbor", "label", "distance", "weight"].rows() == [
        (one.query, one.prediction, row.id, row.label, row.distance, row.weight)
        for one, row in pairs
    ]
    assert frame["value_petal_width", "share_petal_width"].rows() == [
        (row.values["petal_width"], row.contributions["petal_width"]) for _, row in pairs
    ]


def test_the_frame_of_queries_marks_the_wrong_ones(iris):
    wrong = iris.to_frame("query").filter("wrong")
    assert (wrong["query"] * 3 + 3).to_list() == [78, 84]
    first = iris[iris.wrong][0]
    assert wrong["neighbors"][0].startswith(f"{first.neighbors[0].id} ({first.neighbors[0].label}")
    assert wrong["rival_distance"][0] == first.rival.distance
    assert "WRONG, it is Iris-versicolor" in str(first)
    assert iris[:0].to_frame("query").is_empty() and iris[:0].to_frame().is_empty()


def test_neighbours_with_next_to_no_say_are_summed_up():
    rows = np.r_[np.linspace(1, 2, 12), np.linspace(1e3, 2e3, 18)][:, None]
    model = KNeighborsClassifier(30, weights="distance").fit(rows, np.arange(30) % 2)
    text = " ".join(str(model.explain([[0]])[0]).split())
    assert "Not shown: 18 farther neighbours, with <1% of the weight." in text
