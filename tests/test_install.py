"""The package works away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder


def test_the_wheel_holds_all_that_a_command_needs(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(directory=str(tmp_path))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert python("-c", "import nearkin; print(nearkin.__file__)").startswith(str(tmp_path))
    settings = ["--k", "5", "--metric", "euclidean", "--weights", "uniform", "--scale", "none"]
    python("-m", "nearkin", "train", "iris", "-o", "iris.nkn", *settings)
    assert "Iris-versicolor" in python(
        "-m", "nearkin", "predict", "iris.nkn", "--row", "7,3,4.8,1.5"
    )
