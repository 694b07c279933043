import sys

from nearkin import progress
from nearkin.cli.waiting import showing_progress, telling_of_compiling


def compile_twice():
    for description in (progress.COMPILING, "Searching", progress.COMPILING):
        with progress.task(description, 1) as advance:
            advance(1)


def test_a_pipe_hears_nothing(capsys):
    with showing_progress():
        compile_twice()
    assert capsys.readouterr().err == ""


def test_a_terminal_hears_of_compiling_once_and_of_no_short_task(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with showing_progress(), telling_of_compiling():
        compile_twice()
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Compiling")


def test_the_demo_tells_a_pipe_of_compiling(capsys):
    with showing_progress(), telling_of_compiling():
        compile_twice()
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Compiling")
