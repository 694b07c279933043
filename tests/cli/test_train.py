import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command_line import FIXED, loans, write

from nearkin import KNeighborsClassifierCV, load, read_table

WEKA = Path("/usr/share/doc/weka/examples")


def roles(summary):
    return {column["name"]: column["role"] for column in summary["columns"]}


def test_penguins_need_no_option(nearkin):
    printed = nearkin("train penguins -o p.nkn").out
    assert "contains its training rows" in printed
    assert "%" not in printed  # no score that could be taken for the accuracy
    predicted = nearkin("predict p.nkn penguins").column("prediction")
    assert np.mean(read_table("penguins")["species"].to_numpy() == predicted) > 0.97


def test_it_chooses_as_the_library_does(nearkin):
    nearkin("train glass -o glass.nkn")
    glass = read_table("glass")
    X, y = glass.drop("type"), glass["type"]
    nearby = X.select(pl.all() * 1.001)
    expected = KNeighborsClassifierCV().fit(X, y).predict_proba(nearby)
    np.testing.assert_array_equal(load("glass.nkn").predict_proba(nearby), expected)


def test_only_what_is_left_open_is_chosen(nearkin):
    fixed = nearkin(f"train iris {FIXED} -o m.nkn --json").json
    assert (fixed["tuning"], fixed["chosen"], fixed["settings"]["learn"]) == (None, [], "none")
    some = "--k 2-4,9 --weights Inverse-Square --metric euclidean --scale none --learn none"
    listed = nearkin(f"train iris {some} --scoring f1 --folds 3 -o m.nkn --json").json
    assert (listed["chosen"], listed["settings"]["weights"]) == (["n_neighbors"], "inverse_square")
    assert list(listed["tuning"]["best_score_by"]["n_neighbors"]) == ["2", "3", "4", "9"]
    assert (listed["tuning"]["validation"], listed["tuning"]["scoring"]) == ("3 folds", "f1")


def test_roles_are_found_printed_and_overridden(nearkin):
    loans().write_csv("loans.csv")
    printed = nearkin(f"train loans.csv {FIXED} -o m.nkn").out
    assert ["loan_id", "id"] in [line.split()[:2] for line in printed.splitlines()]
    given = "--id AGE --ignore loan_id,3 --role city=None,Paris,Köln"
    found = nearkin(f"train loans.csv {FIXED} {given} -o m.nkn --json").json
    assert roles(found) == {
        "loan_id": "ignored",
        "age": "id",
        "income": "ignored",
        "city": "ordered",
    }


@pytest.mark.parametrize("labels", [["007", "7"], ["NA", "None"], ["1.0", "1.50"], ["+1", "-1"]])
def test_labels_come_back_as_typed(nearkin, labels):
    write("t.csv", f"x,y\n0,{labels[0]}\n9,{labels[1]}\n")
    nearkin("train t.csv --k 1 -o m.nkn")
    assert nearkin("predict m.nkn t.csv").column("prediction") == labels


def test_whole_number_labels_sort_as_numbers(nearkin):
    write("t.csv", "x,y\n0,10\n2,9\n")
    nearkin("train t.csv --k 2 --weights uniform --tie-break lowest -o m.nkn")
    found = nearkin("predict m.nkn --row 1 --proba")
    assert found.out == "prediction,confidence,9,10\n9,0.5,0.5,0.5\n"


def test_rows_with_no_label_are_counted_and_the_others_keep_their_numbers(nearkin):
    write("t.csv", "x,y\n0,a\n1,\n2,?\n3,b\n4,b\n")
    trained = nearkin("train t.csv --k 1 -o m.nkn --json")
    assert "left out 2 rows with no label (the first is row 3)" in trained.err
    assert trained.json["classes"] == {"a": 1, "b": 2}
    (found,) = nearkin("explain m.nkn --row 3.1 --json").json
    assert found["neighbors"][0]["id"] == 3


def test_a_question_mark_among_other_marks_is_a_label(nearkin):
    write("t.csv", "x,y\n0,?\n1,!\n")
    assert nearkin("train t.csv --k 1 -o m.nkn --json").json["classes"] == {"!": 1, "?": 1}


@pytest.mark.parametrize("pair", [("Yes", "yes"), ("no", "no."), ("1", "1.0"), ("A", "\uff21")])
def test_labels_that_are_nearly_alike_are_noted(nearkin, pair):
    write("t.csv", f"x,y\n0,{pair[0]}\n1,{pair[1]}\n")
    notes = nearkin("train t.csv --k 1 -o m.nkn").err
    assert f"{pair[0]!r} and {pair[1]!r} count as different" in notes


def test_a_likelier_label_than_the_last_column_is_noted(nearkin):
    read_table("penguins").write_csv("p.csv")
    assert "took the last column, 'year'" in nearkin(f"train p.csv {FIXED} -o m.nkn").err
    assert nearkin(f"train p.csv --label year {FIXED} -o m.nkn").err == ""


def test_an_ignored_column_is_not_stored(nearkin):
    loans().write_csv("loans.csv")
    for option, is_stored in (("", True), ("--ignore city", False)):
        nearkin(f"train loans.csv {FIXED} {option} -o m.nkn")
        assert (b"Paris" in Path("m.nkn").read_bytes()) == is_stored


def test_two_encodings_of_an_accent_are_one_label(nearkin):
    write("t.csv", "x,y\n0,caf\u00e9\n1,cafe\u0301\n2,tea\n")
    assert nearkin("train t.csv --k 1 -o m.nkn --json").json["classes"] == {"café": 2, "tea": 1}


@pytest.mark.parametrize("label", ["loan_id", "income"])
def test_a_label_that_is_no_class_gets_a_question(nearkin, refusal, label):
    loans().write_csv("loans.csv")
    assert "Is it really the label?" in refusal(f"train loans.csv --label {label} -o m.nkn")
    assert not Path("m.nkn").exists()
    forced = nearkin(f"train loans.csv --label {label} --many-classes {FIXED} -o m.nkn --json")
    assert len(forced.json["classes"]) == 80


@pytest.mark.parametrize(
    ("options", "winner"),
    [
        ("", "a"),
        ("--class-weight b=3", "b"),
        ("--cost b:a=5", "b"),
        ("--cost b:a=5,a:b=5", "a"),
        ("--sample-weight trust", "b"),
    ],
)
def test_vote_options(nearkin, options, winner):
    write("t.csv", "x,trust,y\n0,1,a\n1,1,a\n2,9,b\n")
    nearkin(f"train t.csv {FIXED} --ignore trust {options} -o m.nkn")
    assert nearkin("predict m.nkn --row 1").column("prediction") == [winner]


def test_the_distance_takes_its_parameters(nearkin):
    write("t.csv", "a,b,y\n1.5,2,x\n9,9.5,z\n")
    distance = "--metric minkowski --p 3 --metric-param w=2,1 --scale none"
    nearkin(f"train t.csv --k 1 --weights uniform {distance} -o m.nkn")
    (found,) = nearkin("explain m.nkn --row 0,0 --json").json
    assert found["neighbors"][0]["distance"] == pytest.approx((2 * 1.5**3 + 2**3) ** (1 / 3))


@pytest.mark.parametrize(("option", "withheld"), [("--calibrate", 30), ("--calibrate 0.4", 60)])
def test_calibration_withholds_rows_and_keeps_the_numbers_of_the_rest(nearkin, option, withheld):
    found = nearkin(f"train {option} iris {FIXED} -o m.nkn --json").json
    assert (found["rows"], found["calibration_rows"]) == (150 - withheld, withheld)
    (explained,) = nearkin("explain m.nkn --row 7,3,4.8,1.5 --json").json
    for neighbor in explained["neighbors"]:
        assert read_table("iris").row(neighbor["id"])[:4] == tuple(neighbor["values"].values())


def test_calibration_withholds_whole_groups_or_the_latest_rows(nearkin):
    loans().write_csv("loans.csv")
    nearkin(f"train loans.csv {FIXED} --calibrate 0.4 --group city -o m.nkn")
    kept = loans().filter(pl.col("loan_id").is_in(list(load("m.nkn").model_.features.ids)))
    assert len(kept) == len(loans().filter(pl.col("city").is_in(kept["city"].to_list()))) < 80
    nearkin(f"train loans.csv {FIXED} --calibrate --time-ordered -o m.nkn")
    assert list(load("m.nkn").model_.features.ids) == loans()["loan_id"][:64].to_list()


def test_a_workbook_and_a_database_give_the_model_that_the_csv_gives(nearkin, loan_model):
    loans().write_excel("loans.xlsx", worksheet="Loans")
    with closing(sqlite3.connect("loans.db")) as database, database:
        database.execute(f"create table loans ({', '.join(loans().columns)})")
        database.executemany("insert into loans values (?, ?, ?, ?, ?)", loans().rows())
    expected = nearkin("predict loans.nkn loans.csv --proba").out
    for source in (
        "loans.xlsx --sheet Loans",
        "sqlite:///loans.db --table loans",
        "loans.db --query 'select * from loans'",
    ):
        nearkin(f"train {source} {FIXED} -o m.nkn")
        assert nearkin(f"predict m.nkn {source} --proba").out == expected


@pytest.mark.skipif(not WEKA.is_dir(), reason="Debian's weka package is not installed")
@pytest.mark.parametrize("name", ["weather.nominal", "labor", "vote", "ReutersGrain-test"])
def test_wekas_samples(nearkin, name):
    source = next(WEKA.glob(f"{name}.arff*"))
    nearkin(f"train {source} -o m.nkn")
    truth = read_table(source, text=-1)[:, -1]
    predicted = nearkin(f"predict m.nkn {source}").column("prediction")
    assert np.mean(truth.to_numpy() == predicted) >= truth.unique_counts().max() / len(truth)


def test_info_repeats_the_summary_and_finds_a_wrong_label(nearkin):
    iris = read_table("iris")
    iris[7, "species"] = "Iris-virginica"
    iris.write_csv("iris.csv")
    trained = nearkin("train iris.csv --learn none -o m.nkn --json").json
    found = nearkin("info m.nkn --suspects 1 --json").json
    assert trained.items() <= found.items()
    assert (found["format_version"], found["suspects"][0]["row"]) == (1, 7)
    printed = nearkin("info m.nkn --suspects 1").out
    assert all(words in printed for words in ("overstate", "format version 1", "mislabelled"))
