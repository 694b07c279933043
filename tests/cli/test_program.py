"""What only a process of its own can show: imports, pipes, signals and terminals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import spawn

import nearkin as package

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and devices")

ROW = b"7,3,4.8,1.5\n"


@pytest.fixture(autouse=True)
def importable_from_any_folder(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(package.__file__).parents[1]))


def imports(line):
    _, log = spawn(line, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    return {entry.rpartition("|")[2].strip() for entry in log.decode().splitlines()}


@pytest.mark.parametrize("line", ["train --help", "trian"])
def test_help_and_typing_errors_import_nothing_heavy(line):
    modules = imports(line)
    assert "typer" in modules
    assert not modules & {"numpy", "polars", "numba", "rich"}


def test_predict_imports_only_what_it_needs(loan_model):
    modules = imports("predict loans.nkn loans.csv")
    assert "polars" in modules
    assert not modules & {"sklearn", "pandas", "scipy.sparse", "scipy.linalg", "rich", "plotly"}


def test_standard_input_in_an_ascii_locale(loan_model):
    process = spawn(
        "explain loans.nkn -", stdin=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    out, err = process.communicate("age,income,city\n33,1000,Köln\n".encode())
    assert (process.returncode, err) == (0, b"")
    assert b"EU" in out


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_a_closed_pipe_ends_it_quietly(iris_model, command):
    process = spawn(f"{command} iris.nkn iris")
    process.stdout.close()
    assert (process.communicate()[1], process.returncode) == (b"", 141)


def test_a_full_disk_is_reported(iris_model):
    with Path("/dev/full").open("wb") as full:
        process = spawn("predict iris.nkn iris", stdout=full)
        message = process.communicate()[1].decode()
    assert process.returncode == 1
    assert message.startswith("Error") and "No space left" in message and message.count("\n") == 1


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_file_that_cannot_grow_is_reported_and_removed(iris_model, name):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    process = spawn(f"predict iris.nkn iris --proba -o {name}", preexec_fn=limit)
    (message,) = process.communicate()[1].decode().splitlines()
    assert (process.returncode, "File too large" in message) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["iris.nkn"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_file(iris_model, ending):
    process = spawn(
        "predict iris.nkn - -o out.csv",
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write(ROW * 50_000)  # more than a pipe holds, so it has begun to read
    process.stdin.flush()
    process.send_signal(ending)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + ending
    assert [path.name for path in Path().iterdir()] == ["iris.nkn"]


def test_a_terminal_gets_progress_for_work_that_lasts(iris_model):
    ours, theirs = os.openpty()
    terminal = os.environ | {"TERM": "xterm"}
    process = spawn(
        "predict iris.nkn - -o out.csv", stdin=subprocess.PIPE, stderr=theirs, env=terminal
    )
    os.close(theirs)
    shown = b""
    while b"Predicting" not in shown:  # it waits for its rows, and so the task lasts
        shown += os.read(ours, 1000)
    process.communicate(ROW)
    os.close(ours)
    assert process.returncode == 0
    assert Path("out.csv").read_text().splitlines()[1].startswith("Iris-versicolor")
