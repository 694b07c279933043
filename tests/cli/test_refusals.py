"""Bad input exits with 2 and a short message, and users' text stays text."""

from pathlib import Path

import pytest
from command_line import FIXED, write


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("trian iris", "Did you mean 'train'?"),
        ("train iris", "--output"),
        ("train iris -o -", "goes to a file"),
        ("train nothing.csv -o m.nkn", "nothing.csv: there is no such file"),
        ("train loans.csv -o loans.csv", "is an input"),
        ("train loans.csv -o nowhere/m.nkn", "folder does not exist"),
        ("train loans.csv --label regoin -o m.nkn", "Did you mean 'region'?"),
        ("train loans.csv --id region -o m.nkn", "'region' is the label"),
        ("train loans.csv --role age -o m.nkn", "COLUMN=ROLE"),
        ("train loans.csv --role city=date -o m.nkn", "loans.csv, row 2, column 'city'"),
        ("train loans.csv --sample-weight city -o m.nkn", "loans.csv, row 2, column 'city'"),
        ("train loans.csv --k 81 -o m.nkn", "only 80 rows"),
        ("train loans.csv --k 0 -o m.nkn", "--k takes"),
        ("train loans.csv --k 1-999999 -o m.nkn", "--k takes"),
        ("train loans.csv --weights distnace -o m.nkn", "Did you mean distance?"),
        ("train loans.csv --metric precomputed -o m.nkn", "--metric cannot be"),
        ("train loans.csv --metric cosine --p 3 -o m.nkn", "minkowski"),
        ("train loans.csv --cost NA=3 -o m.nkn", "TRUE:SAID=N"),
        ("train loans.csv --class-weight US=2 -o m.nkn", "Choose from EU, NA"),
        ("train loans.csv --class-weight EU=nan -o m.nkn", "needs a number"),
        ("train loans.csv --encoding effect -o m.nkn", "--categories effect"),
        ("predict nothing.nkn iris", "nothing.nkn: there is no such model"),
        ("predict loans.csv iris", "is not a nearkin model"),
        ("predict . iris", "directory"),
        ("predict loans.nkn", "DATA"),
        ("predict loans.nkn loans.csv --row 1,2,x", "either"),
        ("predict loans.nkn iris", "iris: The table lacks the columns 'age'"),
        ("predict loans.nkn loans.csv -o loans.nkn", "cannot write"),
        ("predict loans.nkn loans.csv -o loans.csv", "is an input"),
        ("predict loans.nkn loans.csv --coverage 0.9", "--calibrate"),
        ("predict loans.nkn loans.csv --per-class", "--coverage"),
        ("predict loans.nkn loans.csv --k 81", "only 80 rows"),
        ("predict loans.nkn --row 1,2", "'age', 'income', 'city'"),
        ("predict loans.nkn --row 1,inf,Paris", "column 'income'"),
        ("predict loans.nkn --row age=1,city=Paris", "Write income="),
        ("predict loans.nkn --row age=1,age=2", "twice"),
        ("evaluate loans.csv --loo", "Give all four"),
        (f"evaluate loans.csv --loo {FIXED} --group city", "Groups"),
        (f"evaluate loans.csv --loo {FIXED} --ensemble", "Use folds"),
        ("evaluate loans.csv --every 3 --folds 3", "only one of"),
        ("evaluate loans.csv --every 81", "from 2 to 80"),
        ("evaluate loans.csv --explain loans.csv", "is an input"),
        ("compare loans.csv --k 1,3", "one value each"),
        ("report loans.nkn -o loans.nkn", "is an input"),
        ("demo mushrooms", "choose from iris"),
    ],
)
def test_refusals(refusal, loan_model, line, words):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    message = refusal(line)
    assert words in message
    assert len(message) < 450
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("a,y\n", "no rows"),
        ("y\nyes\nno\n", "only one column"),
        ("a,y\n1,\n2,\n", "no labels"),
        ("a,b,y\n1,2,x\n3,y\n4,5,x\n", "row 3"),
        ("a,b,y\n1,2,x\n\n3,inf,y\n", "t.csv, row 4, column 'b'"),
    ],
)
def test_tables_that_cannot_be_learned_from(refusal, text, words):
    write("t.csv", text)
    assert words in refusal("train t.csv -o m.nkn")


@pytest.mark.parametrize("command", ["train t.csv -o m.nkn", "evaluate t.csv", "compare t.csv"])
def test_a_row_with_no_distance_is_named_as_its_file_numbers_it(refusal, command):
    write("t.csv", "a,b,y\n1,2,x\n5,5,\n2,1,z\n3,1,x\n0,0,z\n1,3,x\n")
    options = "--k 1 --metric cosine --scale none" + " --weights uniform" * (
        "compare" not in command
    )
    assert "t.csv, row 6 is a zero vector" in refusal(f"{command} {options}")


@pytest.mark.parametrize(
    "line",
    [
        "train {} --table t -o m.nkn",
        "train iris {} -o m.nkn",
        "train iris --label={} -o m.nkn",
        "train iris -o {}",
        "info {}",
        "{}",
    ],
)
def test_a_password_reaches_no_message(refusal, line):
    assert "hunter2" not in refusal(line.format("nosuchdb://me:hunter2@localhost/loans"))


def test_markup_and_control_codes_stay_text(nearkin):
    odd = "[red]:cat:\x1b[2J[/x]"
    rows = "".join(f"{number % 7}.5,{odd if number % 2 else 'b'}\n" for number in range(12))
    write("t.csv", f"{odd},y\n{rows}")
    for line in (
        f"train t.csv {FIXED} -o m.nkn",
        "info m.nkn --suspects 3",
        f"evaluate t.csv {FIXED}",
        "explain m.nkn --row 1",
    ):
        printed = nearkin(line).out
        assert r"[red]:cat:\x1b[2J[/x]" in printed
        assert "\x1b" not in printed
    assert "\x1b" not in nearkin("train '\x1b[2J.csv' -o m.nkn", status=2).err
