import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command_line import FIXED, loans, write
from sklearn.neighbors import KNeighborsClassifier as Oracle

from nearkin import KNeighborsClassifier, read_table


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("nearkin.jobs.predictions._SHARES_AT_ONCE", 14)
    monkeypatch.setattr("nearkin.jobs.explaining._CELLS_AT_ONCE", 35)


def test_it_gives_scikit_learns_shares(nearkin):
    random = np.random.default_rng(0)
    X, y, Q = (
        random.normal(size=(200, 3)),
        random.integers(3, size=200),
        random.normal(size=(50, 3)),
    )
    pl.DataFrame(X, ["a", "b", "c"]).with_columns(y=y).write_csv("train.csv")
    pl.DataFrame(Q, ["a", "b", "c"]).write_csv("new.csv")
    nearkin("train train.csv --k 4 --weights distance --metric manhattan --scale none -o m.nkn")
    found = pl.read_csv(io.StringIO(nearkin("predict m.nkn new.csv --proba").out))
    oracle = Oracle(4, weights="distance", metric="manhattan").fit(X, y)
    assert found.columns == ["prediction", "confidence", "0", "1", "2"]
    assert found["prediction"].to_list() == oracle.predict(Q).tolist()
    np.testing.assert_allclose(found[:, 2:], oracle.predict_proba(Q), atol=1e-11)
    np.testing.assert_allclose(found["confidence"], oracle.predict_proba(Q).max(axis=1), atol=1e-11)


def test_ids_come_first_as_typed_and_in_order(nearkin, loan_model, small_batches):
    found = nearkin("predict loans.nkn loans.csv --proba")
    assert found.out.startswith("loan_id,prediction,confidence,EU,NA\n")
    assert found.column("loan_id") == loans()["loan_id"].to_list()
    assert found.err == ""


def test_another_column_may_be_the_id(nearkin, iris_model):
    write(
        "new.csv", "ID,tag,sepal_length,sepal_width,petal_length,petal_width\n01,=x,7,3,4.8,1.5\n"
    )
    assert nearkin("predict iris.nkn new.csv").column("ID") == ["01"]
    assert nearkin("predict iris.nkn new.csv --id tag").column("tag") == ["'=x"]


def test_columns_match_whatever_their_order_case_or_company(nearkin, loan_model):
    expected = nearkin("predict loans.nkn loans.csv --proba").out.partition("\n")[2]
    other = loans().select("city", "income", "loan_id", "age", note=pl.lit("1,234"))
    other.with_columns(pl.col("city").str.to_uppercase()).rename(str.upper).write_csv("other.csv")
    assert nearkin("predict loans.nkn other.csv --proba").out.partition("\n")[2] == expected


@pytest.mark.parametrize("dropped", [[], ["region"], ["region", "loan_id"]])
def test_a_file_with_no_header_is_read_in_the_training_order(nearkin, loan_model, dropped):
    loans().drop(dropped).write_csv("bare.csv", include_header=False)
    expected = nearkin("predict loans.nkn loans.csv").column("confidence")
    assert nearkin("predict loans.nkn bare.csv").column("confidence") == expected


@pytest.mark.parametrize(
    "row",
    [
        "33,41200.5,Köln",
        '33, "41,200.50", köln',
        "x1,33,41200.5,Köln",
        "x1,33,41200.5,Köln,EU",
        "CITY=Köln, income=41,200.50,age=33",
    ],
)
def test_a_typed_row_is_answered_as_the_same_row_of_a_file(nearkin, loan_model, row):
    write("new.csv", "age,income,city\n33,41200.5,Köln\n")
    (expected,) = nearkin("explain loans.nkn new.csv --json").json
    (found,) = nearkin(f"explain loans.nkn --row '{row}' --json").json
    assert found["neighbors"] == expected["neighbors"]


def test_a_model_of_one_text_takes_the_whole_row(nearkin):
    write("t.csv", 'text,kind\n"a=b, c",sum\nhello,word\n')
    nearkin("train t.csv --k 1 -o m.nkn")
    found = nearkin("predict m.nkn --row 'a=b, d' --row text=hullo")
    assert found.column("prediction") == ["sum", "word"]


def test_ambiguous_dates_are_read_as_in_training(nearkin):
    write("t.csv", "day,y\n13/01/2024,january\n25/02/2024,february\n01/03/2024,march\n")
    write("new.csv", "day,note\n03/01/2024,x\n")
    nearkin("train t.csv --k 1 -o m.nkn")
    assert nearkin("predict m.nkn new.csv").column("prediction") == ["january"]
    assert nearkin("predict m.nkn --row 03/01/2024").column("prediction") == ["january"]
    assert nearkin("predict m.nkn new.csv --date-format mdy").column("prediction") == ["march"]


def test_surprises_are_counted_over_all_batches(nearkin, loan_model, small_batches):
    loans().with_columns(pl.col("income") * 100, city=pl.lit("Lyon")).write_csv("odd.csv")
    notes = nearkin("predict loans.nkn odd.csv --proba").err
    assert "In column 'city', 80 rows have a category not seen in training, such as 'Lyon'" in notes
    assert "In column 'income', 80 rows have a value far outside" in notes


def test_rows_with_no_values_are_answered_and_counted(nearkin, loan_model):
    write("new.csv", "loan_id,age,income,city\n1,,,\n2,,,Paris\n3,,,\n")
    found = nearkin("predict loans.nkn new.csv")
    assert found.column("loan_id") == ["1", "2", "3"]
    assert "2 rows have no value to go by" in found.err


def test_abstaining(nearkin, iris_model):
    rows = "--row 5,3.4,1.5,0.2 --row 6,2.8,4.9,1.6 --row 5,9,1.5,0.2"
    found = nearkin(f"predict iris.nkn {rows} --min-confidence 0.9 --max-novelty 2")
    assert found.column("prediction") == ["Iris-setosa", "", ""]
    assert found.column("abstained") == ["false", "true", "true"]
    assert [float(value) > 2 for value in found.column("novelty")] == [False, False, True]
    assert "Abstained on 2 of 3 rows" in found.err


def test_sets_cover_the_true_label(nearkin):
    glass = read_table("glass")
    glass[::2].write_csv("train.csv")
    glass[1::2].write_csv("new.csv")
    nearkin(f"train train.csv {FIXED} --calibrate 0.4 -o m.nkn")
    found = nearkin("predict m.nkn new.csv --coverage 0.9")
    sets = [labels.split("|") for labels in found.column("set")]
    assert all(map(list.__contains__, sets, found.column("prediction"), strict=True))
    assert np.mean(list(map(list.__contains__, sets, glass["type"][1::2], strict=True))) > 0.8
    assert np.mean(list(map(len, sets))) < 5


def test_a_class_may_have_the_name_of_a_column(nearkin):
    write("t.csv", "x,y\n0,confidence\n1,doubt\n")
    nearkin("train t.csv --k 1 -o m.nkn")
    assert nearkin("predict m.nkn --row 0.9 --proba").out == (
        "prediction,confidence,confidence_,doubt\ndoubt,1.0,0.0,1.0\n"
    )


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx", "p.parquet", "p.jsonl"])
def test_output_goes_by_its_extension(nearkin, loan_model, name):
    expected = nearkin("predict loans.nkn loans.csv")
    assert nearkin(f"predict loans.nkn loans.csv -o {name}").out == ""
    written = read_table(name, text=["loan_id", "prediction"])
    assert written["loan_id"].to_list() == expected.column("loan_id")
    assert written["prediction"].to_list() == expected.column("prediction")


def test_a_late_bad_cell_is_named_and_leaves_the_old_output(refusal, loan_model, small_batches):
    lines = Path("loans.csv").read_text().splitlines()
    write("new.csv", "\n".join(["My loans", "", *lines, "", "x,33,lots,Paris,EU"]))
    write("out.csv", "old")
    message = refusal("predict loans.nkn new.csv --proba -o out.csv")
    assert "new.csv, row 85, column 'income': 'lots' is not a number" in message
    assert Path("out.csv").read_text() == "old"
    assert not list(Path().glob(".*"))


def test_explanations_number_on_and_mark_wrong_rows(nearkin, iris_model, small_batches):
    found = nearkin("explain iris.nkn iris --json").json
    predicted = nearkin("predict iris.nkn iris").column("prediction")
    assert [one["query"] for one in found] == list(range(150))
    assert [one["prediction"] for one in found] == predicted
    assert [one["wrong"] for one in found] == list(
        read_table("iris")["species"].to_numpy() != predicted
    )


def test_models_from_the_library(nearkin, refusal):
    KNeighborsClassifier(1).fit([[0, 0], [5, 5]], [False, True]).save("array.nkn")
    KNeighborsClassifier(1, metric="levenshtein").fit(["007", "abc"], [1, 2]).save("words.nkn")
    write("two.csv", "4,4.5\n1,0.5\n")
    write("words.csv", "word\n007\nabd\n")
    assert nearkin("predict array.nkn two.csv").column("prediction") == ["true", "false"]
    assert nearkin("predict array.nkn --row 4,4").column("prediction") == ["true"]
    assert nearkin("predict words.nkn words.csv").column("prediction") == ["1", "2"]
    assert nearkin("predict words.nkn --row abd").column("prediction") == ["2"]
    assert nearkin("info array.nkn --json").json["rows"] == 2
    assert "iris has 5 columns, and the model was trained on 2" in refusal("predict array.nkn iris")


def test_the_report_explains_the_row(nearkin, iris_model):
    nearkin("report iris.nkn --row 7,3,4.8,1.5 --columns PETAL_LENGTH,4 --title 'A <b>' -o r.html")
    page = Path("r.html").read_text()
    assert "Iris-versicolor" in page
    assert "A &lt;b&gt;" in page


def test_explanations_go_to_a_file_whole_or_not_at_all(nearkin, refusal, iris_model):
    lines = ["sepal_length,sepal_width,petal_length,petal_width,species", "7,3,4.8,1.5,"]
    write("rows.csv", "\n".join([*lines, "5,3.5,1.4,0.2,Iris-virginica"]))
    shown = nearkin("explain iris.nkn rows.csv --json")
    assert [one["wrong"] for one in shown.json] == [None, True]
    nearkin("explain iris.nkn rows.csv -o why.json")
    assert Path("why.json").read_text() == shown.out
    nearkin("explain iris.nkn rows.csv -o why.parquet")
    distances = [near["distance"] for one in shown.json for near in one["neighbors"]]
    assert pl.read_parquet("why.parquet")["distance"].to_list() == distances
    write("rows.csv", "\n".join([*lines, "5,3.5,1.4,wide,"]))
    refusal("explain iris.nkn rows.csv -o why.json")
    assert Path("why.json").read_text() == shown.out
