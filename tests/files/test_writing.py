import csv
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import polars as pl
import pytest

from nearkin.files import atomic_output, read_table, write_table, writing

SIGNED = ["-1", "+1", "+", "-", "+/-", "--", "A+", "-ve", "+ve", "@home", "=", "<=50K", "-1e+5"]
HARMLESS = [*SIGNED, "007", "NA", 'a,"b"\nc', "é"]
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C x'!A0", "-2+3", "'=quoted"]
LABELS = [*HARMLESS, *FORMULAS, "{=A1}", "https://example.org"]
FRAME = pl.DataFrame({"=label": LABELS, "share": 1 / 3, "day": datetime(2024, 1, 31, 10, 30)})
SUFFIXES = [".csv", ".TSV", ".csv.gz", ".xlsx", ".parquet", ".jsonl"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_come_back_as_written(suffix, tmp_path):
    path = tmp_path / f"out{suffix}"
    assert write_table(FRAME.iter_slices(5), path) == FRAME.height
    assert read_table(path, text=0).to_dicts() == FRAME.to_dicts()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_nothing_else(suffix, saved):
    def failing():
        yield FRAME
        raise ValueError("a bad row")

    path = saved("old", f"out{suffix}")
    with pytest.raises(ValueError, match="a bad row"):
        write_table(failing(), path)
    assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_lists_bytes_durations_and_zones_fit_into_cells(suffix, tmp_path):
    noon = datetime(2024, 1, 31, 12, tzinfo=ZoneInfo("Asia/Tokyo"))
    frame = pl.DataFrame({"tags": [["a"]], "key": [b"\xab"], "wait": timedelta(1), "at": [noon]})
    write_table(frame, tmp_path / f"out{suffix}")
    expected = '["a"]', "ab", "P1D", datetime(2024, 1, 31, 3)
    assert read_table(tmp_path / f"out{suffix}").rows() == [expected]


def test_parquet_takes_the_widest_type_of_its_batches(tmp_path):
    write_table([pl.DataFrame({"x": [1]}), pl.DataFrame({"x": [1.5]})], tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["x"].to_list() == [1, 1.5]


def test_csv_guards_formulas_and_nothing_else(tmp_path):
    write_table(FRAME, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        name, *cells = (row[0] for row in csv.reader(file))
    assert name == "'=label"
    assert cells[:-2] == HARMLESS + [f"'{formula}" for formula in FORMULAS]


def test_text_stays_text_in_a_workbook(tmp_path):
    write_table(FRAME.with_columns(key=2**60 + 1), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    cells = [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]]
    assert cells == [(text, "s", None) for text in ["=label", *LABELS]]
    assert sheet["D2"].value == str(2**60 + 1)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pl.select(pl.int_range(writing.EXCEL_ROWS)), "at most 1,048,575 rows"),
        (pl.DataFrame({"text": ["x" * 40_000]}), "longer than the 32,767"),
    ],
)
def test_what_excel_cannot_hold_is_refused(frame, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        write_table(frame, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_bad_targets(tmp_path):
    for target, message in [
        (tmp_path / "out.pdf", "cannot write '.pdf'"),
        (tmp_path / "absent" / "out.csv", "folder does not exist"),
        (tmp_path, "is a folder"),
    ]:
        with pytest.raises(ValueError, match=message):
            write_table(FRAME, target)


def test_never_over_an_input(saved, tmp_path):
    path = saved("x\n1\n")
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    for target, source in [
        (path, str(path)),
        (tmp_path / "soft.csv", path),
        (tmp_path / "hard.csv", path),
        (path, f"sqlite:///{path}"),
        (tmp_path / "new.parquet", tmp_path),
    ]:
        with pytest.raises(ValueError, match="is an input"):
            write_table(FRAME, target, inputs=["iris", source])
    assert path.read_text() == "x\n1\n"


def test_permissions_and_links_survive(saved, tmp_path):
    private, link, new = saved("old"), tmp_path / "link", tmp_path / "new"
    usual_mode = private.stat().st_mode
    private.chmod(0o640)
    link.symlink_to(private)
    for target in (link, new):
        with atomic_output(target) as file:
            file.write(b"new")
    assert link.is_symlink() and private.read_text() == "new"
    assert (stat.S_IMODE(private.stat().st_mode), new.stat().st_mode) == (0o640, usual_mode)


def test_a_named_pipe_is_written_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(read_table, pipe)
        write_table(pl.DataFrame({"x": [1]}), pipe)
    assert received.result().rows() == [(1,)] and pipe.is_fifo()


@pytest.mark.parametrize("target", ["-", "/dev/stdout"])
def test_standard_output_can_be_appended_to_a_file(target, saved):
    script = f"from nearkin.files import *; write_table(read_table('-'), {target!r})"
    log = saved("earlier\n")
    with log.open("ab") as output:
        subprocess.run([sys.executable, "-c", script], input=b"x\n1\n", stdout=output, check=True)
    assert log.read_text() == "earlier\nx\n1\n"
