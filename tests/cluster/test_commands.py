"""`--scheduler` changes where a command runs, and nothing that it writes."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from cluster_data import loans

from nearkin.cli.app import run
from nearkin.cluster import partitions

GIVEN = ["--k", 7, "--metric", "euclidean", "--weights", "rank", "--scale", "standard"]


@pytest.fixture
def nearkin(capfd, tmp_path, monkeypatch):
    """Runs a command in a folder with a Parquet table and some queries."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(partitions, "_CELLS_IN_A_PARTITION", 1_000)
    frame, risk = loans()
    risk[:170] = None  # a whole partition and more
    table = pl.from_pandas(frame.drop(columns=["id", "note"]).assign(risk=risk))
    (tmp_path / "loans").mkdir()
    for number, part in enumerate(table.iter_slices(250)):
        part.write_parquet(tmp_path / "loans" / f"part.{number}.parquet")
    loans(30, 1)[0].to_csv("new.csv", index=False)

    def command(*arguments, status=0):
        found = run(list(map(str, arguments)))
        out, err = capfd.readouterr()
        assert found == status, err
        return err if status else out

    return command


def test_a_sharded_model_is_trained_described_asked_and_explained(nearkin, local_cluster):
    on_dask = "--scheduler", local_cluster.scheduler_address
    nearkin("train", "loans", "-o", "whole.nkn", *GIVEN)
    nearkin("train", "loans", "-o", "shards.nkn", *GIVEN, *on_dask)
    whole, shards = (json.loads(nearkin("info", m, "--json")) for m in ("whole.nkn", "shards.nkn"))
    for key in ("rows", "classes", "settings", "notes", "label"):
        assert shards[key] == whole[key]
    expected = nearkin("predict", "whole.nkn", "new.csv", "--proba", "--novelty")
    for model in ("whole.nkn", "shards.nkn"):
        assert nearkin("predict", model, "new.csv", "--proba", "--novelty", *on_dask) == expected
    assert nearkin("predict", "shards.nkn", "new.csv", "--proba", "--novelty") == expected
    explained = nearkin("explain", "whole.nkn", "new.csv", "--json")
    assert nearkin("explain", "shards.nkn", "new.csv", "--json", *on_dask) == explained


def test_what_is_not_given_is_chosen(nearkin, local_cluster):
    on_dask = "--scheduler", local_cluster.scheduler_address
    summary = json.loads(nearkin("train", "loans", "-o", "m.nkn", "--json", *GIVEN[2:], *on_dask))
    assert summary["chosen"] == ["n_neighbors"]
    assert summary["tuning"]["validation"] == "leave-one-out, for 430 rows"


def test_an_ignored_column_stays_out_of_the_shards(nearkin, local_cluster):
    table = pl.DataFrame({"x": range(40), "patient": "A secret name", "ill": [0, 1] * 20})
    table.with_columns(pl.col("x") ** 0.5).write_parquet("clinic.parquet")
    on_dask = "--scheduler", local_cluster.scheduler_address
    fixed = "--k", "1", "--weights", "uniform", "--metric", "euclidean", "--scale", "none"
    for options, is_stored in ((), True), (("--ignore", "patient"), False):
        folder = Path(f"{is_stored}.nkn")
        nearkin("train", "clinic.parquet", "-o", str(folder), *fixed, *on_dask, *options)
        assert any(b"secret" in file.read_bytes() for file in folder.iterdir()) == is_stored


def test_only_parquet_is_sharded(nearkin, local_cluster):
    on_dask = "--scheduler", local_cluster.scheduler_address
    assert "must be a Parquet" in nearkin("train", "new.csv", "-o", "m.nkn", *on_dask, status=2)


def test_the_manuals_examples_run(nearkin, local_cluster):
    page = (Path(__file__).parents[2] / "docs" / "scale.md").read_text("utf-8")
    page = re.sub(r"\blocal\b|tcp://HOST:8786", local_cluster.scheduler_address, page)
    table = pl.read_parquet("loans").drop_nulls().select("age", "income", "risk")
    for folder in ("rows", "queries"):
        Path(folder).mkdir()
        table.write_parquet(f"{folder}/part.parquet")
    table.write_csv("queries.csv")
    nearkin("train", "rows", "-o", "model.nkn", *GIVEN)
    for line in re.findall("^nearkin (.* --scheduler .*)", page, re.MULTILINE):
        nearkin(*shlex.split(line, comments=True))
    names = {}
    for program in re.findall("```python\n(.*?)```", page, re.DOTALL):
        exec(program, names)
    assert names["model"].model_.is_sharded and Path("answers").is_dir()


def test_local_starts_its_own_workers_and_says_nothing_of_them(nearkin):
    nearkin("train", "iris", "-o", "iris.nkn", *GIVEN)
    arguments = ["predict", "iris.nkn", "iris"]
    on_dask = [sys.executable, "-m", "nearkin", *arguments, "--scheduler", "local", "--threads=1"]
    environment = {**os.environ, "PYTHONPATH": str(Path(partitions.__file__).parents[2])}
    done = subprocess.run(on_dask, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == (nearkin(*arguments), "")
