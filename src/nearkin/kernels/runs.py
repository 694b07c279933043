"""Operations on sorted runs of neighbours. Each writes its result into `out`."""

import math

from nearkin.arrays import Floats, Ints
from nearkin.kernels.collector import Collector, offer
from nearkin.kernels.compile import kernel

type Runs = tuple[Ints, Floats, Ints, Ints]  # starts, distances, rows, counts


@kernel
def trim(runs: Runs, own: Ints, k: int, stretch: float, extra: int) -> None:
    """Shorten the runs, in place, to k rows, their ties and `extra` entries more.

    One row is first taken from the entry `own[query]`. A `stretch` of 0 keeps no ties.
    """
    starts, distances, rows, counts = runs
    stop = end = 0
    for query in range(len(own)):
        start, stop = stop, starts[query + 1]
        covered, limit, beyond = 0, math.inf, 0
        for entry in range(start, stop):
            copies = counts[entry] - (rows[entry] == own[query])
            if copies == 0:
                continue
            if covered >= k and (stretch == 0 or distances[entry] > limit):
                beyond += 1
                if beyond > extra:
                    break
            elif covered < k <= covered + copies:
                limit = distances[entry] * stretch
            covered += copies
            distances[end], rows[end], counts[end] = distances[entry], rows[entry], copies
            end += 1
        starts[query + 1] = end


@kernel
def interleave(first: Runs, second: Runs, out: Runs) -> None:
    """Merge two searches for the same queries, in order of (distance, row)."""
    out[0][0] = a = b = 0
    for query in range(1, len(out[0])):
        stop_a, stop_b = first[0][query], second[0][query]
        for end in range(a + b, stop_a + stop_b):
            from_first = b == stop_b or (
                a < stop_a
                and (
                    first[1][a] < second[1][b]
                    or (first[1][a] == second[1][b] and first[2][a] < second[2][b])
                )
            )
            (_, distances, rows, counts), entry = (first, a) if from_first else (second, b)
            out[1][end], out[2][end], out[3][end] = distances[entry], rows[entry], counts[entry]
            a, b = a + from_first, b + (not from_first)
        out[0][query] = stop_a + stop_b


@kernel
def offer_members(runs: Runs, member_starts: Ints, members: Ints, collector: Collector) -> None:
    """Offer the rows behind each entry, whose `rows` field numbers a group of copies."""
    starts, distances, groups, _ = runs
    k = collector.k
    for query in range(len(starts) - 1):
        for entry in range(starts[query], starts[query + 1]):
            first = member_starts[groups[entry]]
            for member in range(first, min(first + k, member_starts[groups[entry] + 1])):
                offer(collector, query, distances[entry], members[member])
