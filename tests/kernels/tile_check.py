"""A program that checks the screen for one kind of processor, in a process of its own.

native NAME     the compiler's target was lowered from outside, and must select NAME
emulated NAME   NAME's tile runs here, with its instructions replaced by their definitions
"""

import sys

import numpy as np
from search_oracle import HARD_DATA, assert_index_exact

from nearkin.kernels import codings, processor, product
from nearkin.kernels.lanes import I16, I32, I64, Code
from nearkin.metrics import make_metric
from nearkin.search.product_scan import ProductScan
from nearkin.search.screen import Screen
from nearkin.search.workload import Workload


def add_neighbours(lanes, group):
    first, *rest = (lanes.pick(range(i, lanes.width, group)) for i in range(group))
    return sum(rest, first)


def saturated_pairs(a, b):
    sums = add_neighbours(a.to(I32, unsigned=True) * b.to(I32), 2)
    return sums.apply("smin", 32767).apply("smax", -32768).to(I16)


def gaps(a, b):
    return add_neighbours((a.apply("umax", b) - a.apply("umin", b)).to(I64, unsigned=True), 8)


DEFINITIONS = {
    "vpdpbusd": lambda sums, a, b: sums + add_neighbours(a.to(I32, unsigned=True) * b.to(I32), 4),
    "sdot": lambda sums, a, b: sums + add_neighbours(a.to(I32) * b.to(I32), 4),
    "pmaddubs": saturated_pairs,
    "pmaddw": lambda a, b: add_neighbours(a.to(I32) * b.to(I32), 2),
    "psad": gaps,
}


def emulate(name):
    real_call = Code.call

    def call(code, function, returns, *arguments):
        for instruction, definition in DEFINITIONS.items():
            if instruction in function.split("."):
                return definition(*arguments)
        return real_call(code, function, returns, *arguments)

    Code.call = call
    codings.host = product.host = lambda: processor.PROCESSORS[name]


def main(mode, name, *metrics):
    if mode == "emulated":
        emulate(name)
    else:
        assert processor.host() is processor.PROCESSORS[name]
    for metric in metrics:
        for kind in ["normal", "heavy tails", "grid", "far clusters"]:
            for columns in (5, 70):
                values = HARD_DATA[kind](np.random.default_rng(columns), (2013, columns))
                points, queries = values[:2000], values[2000:]
                screen = Screen(
                    points,
                    make_metric(metric, points),
                    Workload(2000, columns, 1000, 3, columns, 0),
                )
                measured = assert_index_exact(screen, queries, 3)
                assert kind != "normal" or measured < 100 * len(queries)
    if "manhattan" in metrics:  # the narrowest strips and the widest
        points, queries = np.split(np.random.default_rng(0).normal(size=(370, 300)), [300])
        assert_index_exact(ProductScan(points, make_metric("euclidean", points)), queries, 3)
    print("exact")


if __name__ == "__main__":
    main(*sys.argv[1:])
