"""Runs one target under atheris, which is installed apart (`pip install atheris`):

    PYTHONPATH=tests python -m fuzz model_file -max_total_time=600

A target's `check` takes any bytes, and returns on a right result or a clear refusal.
"""

import importlib
import sys

import atheris

# Numba reads the bytecode of the kernels, so they stay as they are.
with atheris.instrument_imports(include=["nearkin"], exclude=["nearkin.kernels"]):
    target = importlib.import_module(f"fuzz.{sys.argv.pop(1)}")

atheris.Setup(sys.argv, target.check)
atheris.Fuzz()
