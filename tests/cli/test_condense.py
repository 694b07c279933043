"""`nearkin condense`, and condensing as an option of `train` and `evaluate`."""

from pathlib import Path

import polars as pl
import pytest
from command_line import loans, write

AMOUNTS = """id;amount;day;grade
007;1.250,50 €;01.02.2024;NA
008;1.250,50 €;01.02.2024;NA
009;-3,10 €;13.02.2024;b
;;;
010;-3,10 €;13.02.2024;NA
"""


@pytest.mark.parametrize(("data", "kept", "total"), [("iris", 24, 150), ("glass", 97, 214)])
def test_the_known_counts_and_a_model_of_the_written_rows(nearkin, data, kept, total):
    report = nearkin(f"condense {data} -o few.csv --json").json
    assert (report["kept"], report["total"], report["tested"]) == (kept, total, total)
    assert sum(one["kept"] for one in report["classes"].values()) == len(report["rows"]) == kept
    assert 0.55 < report["accuracy_after"] < report["accuracy_before"] + 0.05 < 1.02
    settings = "--k 1 --weights uniform --metric euclidean --scale none"
    assert nearkin(f"evaluate few.csv --test {data} {settings} --json").json["correct"] == total


def test_the_report_for_people(nearkin):
    out = nearkin("condense iris -o few.csv --method reduced --seed 3").out
    assert "of 150 rows of iris" in out
    assert all(word in out for word in ("Iris-setosa", "before", "after", "150 held-out rows"))


def test_rows_are_written_as_typed_and_conflicts_are_named(nearkin):
    write("amounts.csv", AMOUNTS)
    lines = AMOUNTS.splitlines()
    outcome = nearkin("condense amounts.csv --method duplicates -o -")
    assert outcome.out.splitlines() == [lines[place] for place in (0, 1, 3, 5)]
    assert "2 rows have a copy with a conflicting label" in outcome.err
    assert "rows 4, 6" in outcome.err
    nearkin("condense amounts.csv --method duplicates -o amounts.parquet")
    written = pl.read_parquet("amounts.parquet")
    assert written.select("id", "amount").rows() == [("007", 1250.5), ("009", -3.1), ("010", -3.1)]


def test_a_condensed_model_is_right_on_every_training_row(nearkin):
    table = loans(200)
    table.drop("loan_id").write_csv("loans.csv")
    summary = nearkin("train loans.csv --condense hart -o small.nkn --json").json
    assert summary["rows"] < 100
    assert summary["settings"]["n_neighbors"] == 1
    assert "what hart kept of 200" in nearkin("info small.nkn").out
    predicted = nearkin("predict small.nkn loans.csv").column("prediction")
    assert predicted == table["region"].to_list()
    for one in nearkin("explain small.nkn loans.csv --json").json:
        nearest = one["neighbors"][0]
        assert table["region"][nearest["id"]] == nearest["label"]


def test_evaluate_condenses_inside_each_fold(nearkin):
    settings = "--k 1 --weights uniform --metric euclidean --scale none"
    whole = nearkin(f"evaluate glass {settings} --json").json
    edited = nearkin(f"evaluate glass {settings} --condense wilson+hart --json").json
    assert edited["total"] == 214
    assert 0.5 < edited["accuracy"] < whole["accuracy"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("condense iris -o few.csv --method heart", "Did you mean hart?"),
        ("condense iris -o few.csv --k 5", "--k is for wilson"),
        ("condense iris -o few.csv --scale none,minmax", "one value each"),
        ("condense iris -o few.doc", "cannot write"),
        ("condense iris -o - --json", "cannot share"),
        ("train iris -o few.nkn --k 5 --condense hart", "only k = 1"),
        ("evaluate iris --loo --condense wilson", "Use folds"),
    ],
)
def test_refusals(refusal, line, cause):
    assert cause in refusal(line)
    assert not list(Path().iterdir())
