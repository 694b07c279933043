"""The one tile generator, for each kind of processor in its table."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import llvmlite.binding as llvm
import pytest
from llvmlite import ir

from nearkin.kernels import codings
from nearkin.kernels.lanes import I8, Code, Lanes, vector
from nearkin.kernels.processor import PROCESSORS

HERE = Path(__file__).parent
X86_LEVELS = {
    "plain": ("x86-64", "+sse2"),
    "avx2": ("haswell", "+avx2,+fma"),
    "avx-vnni": ("alderlake", "+avx2,+fma,+avxvnni"),
    "avx512": ("skylake-avx512", "+avx2,+fma,+avx512f,+avx512bw"),
    "avx512-vnni": ("cascadelake", "+avx2,+fma,+avx512f,+avx512bw,+avx512vnni"),
}


def runs_here(name):
    features = llvm.get_host_cpu_features()
    is_x86 = platform.machine() in ("x86_64", "AMD64")
    return is_x86 and name in X86_LEVELS and all(features.get(f) for f in PROCESSORS[name].needs)


@pytest.mark.parametrize("name", PROCESSORS)
def test_each_tile_is_exact(name, tmp_path):
    """On the processor itself where it has the instructions, and by their definitions elsewhere."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(HERE.parent), *sys.path])}
    if runs_here(name):
        mode = "native"
        environment["NUMBA_CPU_NAME"], environment["NUMBA_CPU_FEATURES"] = X86_LEVELS[name]
    else:
        mode, environment["NEARKIN_CACHE_DIR"] = "emulated", str(tmp_path)
    metrics = ["euclidean", "manhattan"] if name in ("plain", "avx512-vnni") else ["euclidean"]
    command = [sys.executable, HERE / "tile_check.py", mode, name, *metrics]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout == "exact\n", result.stderr


@pytest.mark.parametrize(
    ("name", "coding", "instruction"),
    [
        ("avx2", codings.DotCoding, "vpmaddubsw"),
        ("avx2", codings.SumCoding, "vpsadbw"),
        ("avx-vnni", codings.DotCoding, "vpdpbusd"),
        ("avx512", codings.DotCoding, "vpmaddwd"),
        ("avx512-vnni", codings.DotCoding, "vpdpbusd"),
        ("avx512-vnni", codings.SumCoding, "vpsadbw"),
        ("arm-dot", codings.DotCoding, "sdot"),
        ("arm-dot", codings.SumCoding, "uabd"),
        ("arm-dot", codings.MaxCoding, "umax"),
    ],
)
def test_each_tile_operation_compiles_for_its_target(name, coding, instruction, monkeypatch):
    monkeypatch.setattr(codings, "host", lambda: PROCESSORS[name])
    coding, module = coding(), ir.Module()
    octets = vector(I8, PROCESSORS[name].vector_bits // 8)
    kind = ir.FunctionType(vector(ir.IntType(32), coding.vector_rows), [octets] * 3)
    function = ir.Function(module, kind, "step")
    code = Code(None, ir.IRBuilder(function.append_basic_block()))
    sums, query, rows = (Lanes(code, argument) for argument in function.args)
    code.builder.ret(
        coding.widen(coding.accumulate(sums.viewed_as(coding.sum_type), query, rows)).value
    )

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    triple = "x86_64-linux-gnu" if name in X86_LEVELS else "aarch64-linux-gnu"
    cpu, features = X86_LEVELS.get(name, ("neoverse-n1", "+dotprod"))
    try:
        target = llvm.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip(f"this build of LLVM has no target for {triple}")
    compiled = llvm.parse_assembly(str(module))
    compiled.verify()
    assert instruction in target.create_target_machine(cpu, features).emit_assembly(compiled)
