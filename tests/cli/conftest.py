import shlex

import pytest
from command_line import FIXED, Outcome, loans

from nearkin.cli import run


@pytest.fixture
def nearkin(capsys, monkeypatch, tmp_path):
    """Runs a command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        outcome = Outcome(run(shlex.split(line)), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return call


@pytest.fixture
def refusal(nearkin):
    """The message with which a command line is refused."""

    def call(line):
        outcome = nearkin(line, status=2)
        assert outcome.out == ""
        assert "Traceback" not in outcome.err
        return outcome.err

    return call


@pytest.fixture
def loan_model(nearkin):
    loans().write_csv("loans.csv")
    nearkin(f"train loans.csv {FIXED} -o loans.nkn")


@pytest.fixture
def iris_model(nearkin):
    nearkin("train iris --k 5 --weights uniform --metric euclidean --scale none -o iris.nkn")
