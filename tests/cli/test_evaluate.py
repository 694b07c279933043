import numpy as np
import polars as pl
import pytest
from command_line import FIXED, loans, write

from nearkin import read_table


def test_a_test_file_scores_what_train_and_predict_give(nearkin):
    loans()[:50].write_csv("train.csv")
    test = loans()[50:]
    test.write_csv("test.csv")
    nearkin("train train.csv -o m.nkn")
    wrong = test.filter(
        test["region"].to_numpy() != nearkin("predict m.nkn test.csv").column("prediction")
    )
    found = nearkin("evaluate train.csv --test test.csv --json").json
    assert (found["correct"], found["total"]) == (30 - len(wrong), 30)
    assert [row["id"] for row in found["wrong"]] == wrong["loan_id"].to_list()


def test_a_test_row_of_a_new_class_is_wrong_and_one_with_no_label_is_counted(nearkin, refusal):
    write("train.csv", "x,y\n0,1\n1,1\n9,2\n")
    write("test.csv", "x,y\n0,1\n1,\n9,3\n")
    found = nearkin("evaluate train.csv --test test.csv --k 1 --json")
    assert (found.json["correct"], found.json["total"]) == (1, 2)
    assert [(row["id"], row["file_row"], row["label"]) for row in found.json["wrong"]] == [
        (2, 4, 3)
    ]
    assert "left out 1 row with no label" in found.err
    assert "1 row with a label that training lacks, such as 3" in found.err
    write("test.csv", "x,y\n0,1\n9,2.0\n")
    assert "test.csv, row 3, column 'y'" in refusal("evaluate train.csv --test test.csv --k 1")
    write("test.csv", "x,z\n0,1\n")
    assert "has no column 'y'" in refusal("evaluate train.csv --test test.csv --k 1")


@pytest.mark.parametrize("holdout", ["--folds 4", "--loo"])
def test_explain_writes_every_row_with_its_neighbours(nearkin, holdout):
    found = nearkin(f"evaluate iris {FIXED} {holdout} --explain rows.csv --json").json
    rows, iris = read_table("rows.csv"), read_table("iris")
    assert rows["id"].to_list() == list(range(150))
    assert rows["truth"].to_list() == iris["species"].to_list()
    marked = rows.filter(pl.col("wrong").cast(pl.String) == "true")
    assert marked["id"].to_list() == [row["id"] for row in found["wrong"]] != []
    for row, neighbors in enumerate(rows["neighbors"]):
        name, label = neighbors.partition(",")[0].split(" (")
        assert name != str(row)
        assert not name.isdigit() or iris[int(name), "species"] == label


def test_groups_stay_together(nearkin):
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 3)
    X = random.normal(size=(60, 2))[patient] + random.normal(scale=1e-3, size=(180, 2))
    y = random.integers(2, size=60)[patient]
    pl.DataFrame(X, ["a", "b"]).with_columns(patient=patient, y=y).write_csv("visits.csv")
    line = "evaluate visits.csv --k 1 --weights uniform --metric euclidean --scale none --json"
    assert nearkin(f"{line} --ignore patient").json["accuracy"] > 0.9
    grouped = nearkin(f"{line} --group patient").json
    assert grouped["accuracy"] < 0.7
    assert grouped["method"] == "5 folds, by group"


def test_the_page_shows_every_part(nearkin):
    printed = nearkin(f"evaluate glass {FIXED}").out
    parts = ["95% interval", "baseline", "precision", "Confusion", "Wrong rows", "manhattan"]
    assert all(part in printed for part in [*parts, "triangular", "large-sample", "(Bayes)"])


def test_many_classes_get_a_list_in_place_of_the_matrix(nearkin):
    x = np.random.default_rng(0).uniform(0, 60, 600)
    pl.DataFrame({"x": x, "y": x.astype(int)}).write_csv("t.csv")
    printed = nearkin(f"evaluate t.csv {FIXED}").out
    assert "Commonest confusions" in printed
    assert len(printed.splitlines()) < 110


def test_compare(nearkin):
    found = nearkin("compare glass --k 3 --queries 50 --json").json
    algorithms = [trial["algorithm"] for trial in found["trials"]]
    assert algorithms == ["auto", "brute", "kd_tree", "ball_tree", "cover_tree"]
    assert (found["agree"], found["queries"], found["k"]) == (True, 50, 3)
    assert all(3 * 50 <= trial["distances"] <= 214 * 50 for trial in found["trials"])
    printed = nearkin("compare glass --metric braycurtis").out
    assert all(words in printed for words in ("Not run", "All agree", "auto picks"))


@pytest.mark.parametrize("name", ["iris", "points", "glass"])
def test_the_demo_gives_what_its_commands_give(nearkin, name, tmp_path):
    found = nearkin(f"demo {name} --json").json
    assert not list(tmp_path.iterdir())
    trained = nearkin(f"train {name} -o m.nkn --json").json
    assert found["train"]["tuning"] == trained["tuning"]
    assert found["evaluate"]["accuracy"] > found["evaluate"]["baseline"]
    assert found["predict"][0]["prediction"] == found["explain"][0]["prediction"]


def test_a_test_label_may_have_its_accent_encoded_otherwise(nearkin):
    for name, label in (("train.csv", "caf\u00e9"), ("test.csv", "cafe\u0301")):
        write(name, "x,label\n" + f"1,{label}\n9,tea\n" * 3)
    assert nearkin(f"evaluate train.csv --test test.csv {FIXED} --json").json["correct"] == 6


def test_a_test_file_of_training_rows_is_pointed_out(nearkin):
    assert "copies of training rows" in nearkin(f"evaluate iris --test iris {FIXED}").err
