"""Running the command line in this process, or as a program of its own."""

import csv
import io
import json
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

PROGRAM = [sys.executable, "-m", "nearkin"]
FIXED = "--k 3 --weights uniform --metric euclidean --scale standard"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, name):
        return [row[name] for row in self.rows]


def spawn(line, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*PROGRAM, *shlex.split(line)], **options)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def loans(rows=80):
    """Invented. Its region, NA or EU, follows from income."""
    random = np.random.default_rng(0)
    income = random.normal(42_000, 12_000, rows).round(2)
    return pl.DataFrame(
        {
            "loan_id": [f"{number:03}" for number in random.permutation(rows)],
            "age": random.integers(20, 70, rows),
            "income": income,
            "city": random.choice(["Paris", "Köln", "None"], rows),
            "region": np.where(income > 42_000, "NA", "EU"),
        }
    )
