"""What the tiles need to know about the processor that Numba compiles for."""

import functools
from typing import NamedTuple

from numba.core.registry import cpu_target


class Processor(NamedTuple):
    name: str
    needs: frozenset[str]  # LLVM's names for the features
    vector_bits: int
    tile_vectors: int  # vectors across a tile, such that its sums stay in registers


PROCESSORS = (
    Processor("avx512-vnni", frozenset({"avx512vnni", "avx512bw"}), 512, 4),
    Processor("avx2", frozenset({"avx2", "fma"}), 256, 2),
    Processor("arm-dot", frozenset({"dotprod"}), 128, 4),
    Processor("plain", frozenset(), 128, 2),
)


@functools.cache
def host() -> Processor:
    """The best of the table that this processor supports. `NUMBA_CPU_FEATURES` can lower it."""
    _, _, listed = cpu_target.target_context.codegen().magic_tuple()
    features = {feature[1:] for feature in listed.split(",") if feature.startswith("+")}
    return next(processor for processor in PROCESSORS if processor.needs <= features)
