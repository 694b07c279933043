"""The disk cache, through real processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nearkin

PROGRAM = """
import sys
import numpy as np
from nearkin.kernels.rulers import measure_pairs
from nearkin.metrics import make_metric
rows = np.array([[3.0, 4.0]])
distance = make_metric(sys.argv[1], rows).between(rows, 0 * rows)[0]
print(distance, "loaded" if measure_pairs.stats.cache_hits else "compiled")
"""


def start(cache, metric="euclidean", **environment):
    environment = {**os.environ, "NEARKIN_CACHE_DIR": str(cache), **environment}
    command = [sys.executable, "-c", PROGRAM, metric]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def run(*arguments, **environment):
    return start(*arguments, **environment).communicate()[0].strip()


def test_four_processes_fill_one_empty_cache(tmp_path):
    metrics = ["euclidean", "manhattan"] * 2
    outputs = [process.communicate()[0] for process in [start(tmp_path, m) for m in metrics]]
    assert [output.split()[0] for output in outputs] == ["5.0", "7.0"] * 2
    assert [run(tmp_path, metric) for metric in metrics[:2]] == ["5.0 loaded", "7.0 loaded"]


def test_a_damaged_file_is_compiled_again_and_replaced(tmp_path):
    run(tmp_path)
    for path in (tmp_path / "kernels").iterdir():
        path.write_bytes(path.read_bytes()[:-100])
    assert [run(tmp_path), run(tmp_path)] == ["5.0 compiled", "5.0 loaded"]


def test_nowhere_to_write(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path / "file" / "cache") == "5.0 compiled"


def test_a_change_in_an_imported_file_is_noticed_and_the_install_is_never_written(tmp_path):
    install = tmp_path / "site" / "nearkin"
    shutil.copytree(
        Path(nearkin.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__")
    )
    listed = sorted(install.rglob("*"))
    environment = {"PYTHONPATH": str(install.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    assert run(tmp_path, "manhattan", **environment) == "7.0 compiled"
    source = install / "kernels" / "columns.py"
    source.write_text(source.read_text().replace("constant(F64, 0,", "constant(F64, 1,"))
    assert run(tmp_path, "manhattan", **environment) == "8.0 compiled"
    assert sorted(install.rglob("*")) == listed
