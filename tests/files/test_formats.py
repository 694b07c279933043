"""Workbooks, Parquet, JSON Lines and ARFF, each written or read by another library too."""

import gzip
import re
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.externals import _arff as liac_arff

from nearkin.files import ReadOptions, parquet, read_batches, read_table, read_whole
from nearkin.files.writing import write_rows

WEKA_SAMPLES = sorted(Path("/usr/share/doc/weka/examples").glob("*.arff"))


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Blank"
    book.create_sheet("Cover").append(["Exported on Monday"])
    sheet = book.create_sheet("Loans")
    for row in [
        [],
        [None, "Loans of 2024"],
        [None, "code", "rate", "age", "day", "label"],
        [None, "007", 0.1234567890123, 31, datetime(2024, 1, 2), 1],
        [],
        [None, "008", 1e-12, "?", datetime(2024, 3, 4, 5, 6), "NA"],
        [None, "009", "#DIV/0!", 1234567890123, None, 2],
    ]:
        sheet.append(row)
    book.create_sheet("Other").append(["x", "y"])
    book["Other"].append([1.234, "1,5"])
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_workbook(workbook):
    table = read_whole(workbook, ReadOptions(text=["LABEL"]))
    assert table.frame.columns == ["code", "rate", "age", "day", "label"]
    assert table.frame.rows() == [
        ("007", 0.1234567890123, 31, datetime(2024, 1, 2), "1"),
        ("008", 1e-12, None, datetime(2024, 3, 4, 5, 6), "NA"),
        ("009", None, 1234567890123, None, "2"),
    ]
    assert table.rows.to_list() == [4, 6, 7]
    assert "only the sheet 'Loans'" in " ".join(table.notes)


def test_sheet_by_name_or_number(workbook):
    for sheet in ("other", 4, "4"):
        assert read_table(workbook, sheet=sheet).rows() == [(1.234, 1.5)]
    with pytest.raises(ValueError, match=r"no sheet 'x'.*'Loans'"):
        read_table(workbook, sheet="x")
    with pytest.raises(ValueError, match="empty"):
        read_table(workbook, sheet="Blank")
    with pytest.raises(ValueError, match="--sheet is for workbooks"):
        read_table("iris", sheet="x")


def test_bad_workbooks(workbook, saved):
    with pytest.raises(ValueError, match="damaged"):
        read_table(saved(workbook.read_bytes()[:-99], "cut.xlsx"))
    with pytest.raises(ValueError, match="damaged"):
        read_table(saved(b"\xd0\xcf\x11\xe0" + bytes(600), "old.xls"))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(workbook)
    with pytest.raises(ValueError, match="reaches cell XFD1048576"):
        read_table(workbook)


def test_parquet_file(tmp_path, saved):
    path = tmp_path / "a [1]*.parquet"
    columns = {"x": [1.5, 2.5], "code": ["007", "8"], "label": [1.0, None]}
    pd.DataFrame(columns, index=[9, 4]).to_parquet(path)
    expected = [(1.5, "007", "1"), (2.5, "8", None)]
    assert read_table(path, text=-1).rows() == expected
    assert read_table(saved(gzip.compress(path.read_bytes())), text=-1).rows() == expected
    with pytest.raises(ValueError, match="as Parquet"):
        read_table(saved(path.read_bytes()[:-20]))


def test_integers_that_were_read_as_text_are_written_back_as_integers(tmp_path):
    source, target = tmp_path / "in.parquet", tmp_path / "out.parquet"
    frame = pl.DataFrame({"id": [2**62 + 1, None], "code": ["7", "8"]})
    frame.write_parquet(source)
    write_rows(read_whole(source, ReadOptions(text=["id", "code"])), np.arange(2), target)
    assert pl.read_parquet(target).to_dicts() == frame.to_dicts()


def test_parquet_folder_in_batches(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"no \.parquet files"):
        read_table(tmp_path)
    for part in range(12):
        pl.DataFrame({"n": [2 * part, 2 * part + 1]}).write_parquet(tmp_path / f"p.{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 8)
    batches = list(read_batches(tmp_path))
    assert len(batches) > 1 and batches[-1].rows[-1] == 24
    assert pl.concat(batch.frame for batch in batches)["n"].to_list() == list(range(24))


def test_partitioned_parquet_keeps_its_keys(tmp_path):
    pd.DataFrame({"x": [1, 2], "k": ["a", "b"]}).to_parquet(tmp_path / "t", partition_cols=["k"])
    assert read_table(tmp_path / "t").rows() == [(1, "a"), (2, "b")]


JSON_LINES = """\
{"id": "007", "x": 1, "day": "2024-01-31", "home": {"city": "Ulm"}}

{"x": 2.5, "id": "008", "ok": true}
{"id": 9, "x": "?", "day": null}
{"id": 10, "x": NaN}
"""
JSON_COLUMNS = {
    "id": ["007", "008", "9", "10"],
    "x": [1, 2.5, None, None],
    "day": [datetime(2024, 1, 31), None, None, None],
    "home.city": ["Ulm", None, None, None],
    "ok": [None, True, None, None],
}


@pytest.mark.parametrize("lines", [4, 5])
def test_json_lines(lines, saved):
    table = read_whole(saved("".join(JSON_LINES.splitlines(True)[:lines]), "t.jsonl"))
    expected = {name: cells[: lines - 1] for name, cells in JSON_COLUMNS.items()}
    assert table.frame.to_dict(as_series=False) == expected
    assert table.rows.to_list()[:3] == [1, 3, 4]


def test_json_lines_in_batches(saved, small_blocks):
    path = saved(JSON_LINES)
    *_, last = read_batches(path, ReadOptions(text=["id"]))
    assert (last.frame.columns, last.frame["id"][-1]) == (list(JSON_COLUMNS), "10")
    assert read_table(path).to_dict(as_series=False) == JSON_COLUMNS


@pytest.mark.parametrize("line", ['{"x": 2', "[2]", "7", '{"x": 2} {"x": 3}'])
def test_bad_json_line_is_named(line, saved):
    with pytest.raises(ValueError, match="row 2 is not"):
        read_table(saved(f'{{"x": 1}}\n{line}\n{{"x": 4}}\n'))


def test_json_list(saved):
    assert read_table(saved('[\n {"x": 1},\n {"x": 2}\n]')).rows() == [(1,), (2,)]
    assert read_table(saved('[{"x": 1.5}, {"x": NaN}]'))["x"].fill_nan(None).to_list() == [
        1.5,
        None,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[[1, 2], [3, 4]]", "not a JSON list of objects"),
        ('[\n{"x": 1},\n{"x": }]', "row 3 is not JSON"),
        ('// note\n{"x": 1}', "row 1 is not JSON"),
    ],
)
def test_json_that_is_no_table_is_not_read_as_text(content, message, saved):
    with pytest.raises(ValueError, match=message):
        read_table(saved(content))


@pytest.mark.skipif(not WEKA_SAMPLES, reason="Debian's weka package is not installed")
@pytest.mark.parametrize("path", WEKA_SAMPLES, ids=lambda path: path.stem)
def test_weka_samples_agree_with_liac_arff(path):
    # liac-arff trips on the comments after supermarket's attributes.
    text = re.sub(r"(?m)^(@attribute.*\}) *%.*", r"\1", path.read_text())
    expected, frame = liac_arff.loads(text), read_table(path)
    for column, cells in zip(frame, zip(*expected["data"], strict=True), strict=True):
        is_text = column.dtype == pl.String
        assert column.to_list() == [cell.strip() if is_text else cell for cell in cells]


ARFF_HEADER = """\
% a comment
@RELATION 'odd one'
@attribute 'size (cm)' REAL
@attribute kind{a,'b c', "?"}  % another
@attribute note string
@attribute day date "yyyy-MM-dd'T'HH:mm"
@data
"""


def test_arff_quotes_dates_and_sparse_rows(saved):
    rows = r"""1.5, 'b c', 'it\'s 5%, \\ok\nyes', 2024-01-31T10:30
% between rows
?,'?',007,?
{1 'b c', 2 "x y"}
{}
{0 ?, 2 12}
"""
    table = read_whole(saved(ARFF_HEADER + rows))
    assert table.frame.schema["kind"] == pl.Enum(["a", "b c", "?"])
    assert table.frame.rows() == [
        (1.5, "b c", "it's 5%, \\ok\nyes", datetime(2024, 1, 31, 10, 30)),
        (None, "?", "007", None),
        (0, "b c", "x y", None),
        (0, "a", None, None),
        (None, "a", "12", None),
    ]
    assert table.rows.to_list() == [8, 10, 11, 12, 13]


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [
        ("string", "a\xa0b", "a\xa0b"),
        ("string", r"'\101\,\\n'", "A,\\n"),
        ("{a,b} {2}", "b", "b"),
        ("date yyyy", "2020", datetime(2020, 1, 1)),
        ("date HH:mm", "10:11", datetime(1970, 1, 1, 10, 11)),
        ("date M/d/y", "1/2/20", datetime(2020, 1, 2)),
        ("date 'yyyy-MM-dd hh'", "'2020-01-02 03'", datetime(2020, 1, 2, 3)),
        ("date \"h 'o''clock' a\"", '"3 o\'clock PM"', datetime(1970, 1, 1, 15)),
    ],
)
def test_arff_values_are_read_as_weka_reads_them(kind, cell, value, saved):
    assert read_table(saved(f"@relation r\n@attribute x {kind}\n@data {cell}")).rows() == [(value,)]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("1,a,x", "one value for each of 4"),
        ("1,z,x,?", "'z' in the nominal column 'kind'"),
        ("one,a,x,?", "'one' in the numeric column"),
        ("1,a,'x,?", "never closed"),
        ("{4 1}", "index outside 0 to 3"),
        ("{0 1", "pairs"),
        ("{0 1, 0 2}", "index twice"),
        ("1,a,},?", "one value for each of 4"),
        ("1,a,x,?,{2}", "weight"),
    ],
)
def test_bad_arff_row_is_named(row, complaint, saved):
    with pytest.raises(ValueError, match=f"row 9 .*{complaint}"):
        read_table(saved(f"{ARFF_HEADER}1,a,x,?\n{row}\n"))


@given(st.text("01a?,{} '\"\\%\n", max_size=25), st.integers(0, len(ARFF_HEADER) + 60))
def test_any_arff_is_read_or_refused(saved, noise, place):
    try:
        table = read_whole(saved(ARFF_HEADER[:place] + noise + ARFF_HEADER[place:]))
    except ValueError as error:
        assert "table.csv: " in str(error)
    else:
        assert len(table.rows) == table.frame.height
