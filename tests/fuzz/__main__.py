"""Runs one target under atheris, which is installed apart (`pip install atheris`):

    PYTHONPATH=tests python -m fuzz model_file -max_total_time=600

A target's `check` takes any bytes, and returns on a right result or a clear refusal.
"""

import importlib
import pkgutil
import sys

import atheris

from nearkin import kernels

# Numba reads the bytecode of the kernels, so they are imported first and stay as they are.
for module in pkgutil.iter_modules(kernels.__path__, "nearkin.kernels."):
    importlib.import_module(module.name)
with atheris.instrument_imports(include=["nearkin"]):
    target = importlib.import_module(f"fuzz.{sys.argv.pop(1)}")

atheris.Setup(sys.argv, target.check)
atheris.Fuzz()
