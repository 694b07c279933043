"""How near the screen comes to the processor's integer peak: python -m benchmarks.limit"""

import timeit

import numpy as np

from nearkin import KNeighborsClassifier
from nearkin.kernels.codings import DotCoding
from nearkin.kernels.compile import kernel
from nearkin.kernels.lanes import I8, Variable, generated

CHAINS = 12  # independent sums, enough to hide the instructions' latency
ROWS, COLUMNS, QUERIES = 100_000, 256, 5_000


@generated(None)
def _multiply_in_registers(code, octets, rounds):
    coding = DotCoding()
    width = coding.vector_rows * coding.word_bytes
    sums = [
        Variable(octets.load(i * width, width).viewed_as(coding.sum_type)) for i in range(CHAINS)
    ]
    rows = octets.load(0, width)
    with code.loop(0, rounds):
        for total in sums:
            total.set(coding.accumulate(total.get(), total.get().viewed_as(I8), rows))
    for i, total in enumerate(sums):
        octets.store(i * width, total.get().viewed_as(I8))


@kernel
def multiply_in_registers(octets, rounds):
    _multiply_in_registers(octets, rounds)


def least_time(job):
    return min(timeit.repeat(job, number=1, repeat=4))


def main():
    """Noise in many dimensions, where every pair goes through a tile."""
    rng, width, rounds = np.random.default_rng(0), DotCoding().vector_rows * 4, 30_000_000
    octets = rng.integers(256, size=CHAINS * width, dtype=np.uint8)
    peak = rounds * CHAINS * width / least_time(lambda: multiply_in_registers(octets, rounds))
    X, Q = (rng.standard_normal((rows, COLUMNS), np.float32) for rows in (ROWS, QUERIES))
    y = rng.integers(10, size=ROWS)
    one, two = (
        least_time(lambda n=n: KNeighborsClassifier(n_jobs=n).fit(X, y).predict(Q)) for n in (1, 2)
    )
    reached = ROWS * QUERIES * COLUMNS / one
    print(
        f"The tile's instructions alone, in registers: {peak / 1e9:.0f} billion products a second"
    )
    print(
        f"Fit and predict on one thread: {reached / 1e9:.0f} billion, {reached / peak:.0%} of that"
    )
    print(f"Two threads: {one / two:.2f}x as fast")


if __name__ == "__main__":
    main()
