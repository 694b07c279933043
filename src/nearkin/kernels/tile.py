"""The register tile: a few queries against a panel of rows, in 8-bit codes.

This one generator serves every norm and processor; `codings` supplies the operation. A sweep
has no branch on the data. It writes the left side of the codings' test for every pair, and keeps
each query's least value, which usually shows at a glance that a whole block can be passed over.
"""

import math
from typing import Any

from nearkin.kernels.codings import ONE_BLOCK, Coding, coding_for
from nearkin.kernels.lanes import (
    F32,
    I8,
    I32,
    I64,
    Code,
    Lanes,
    Variable,
    generated,
    joined,
    minimum,
)

TILE_QUERIES = 4
# The lines of a sweep's `terms`, which has a column for each query.
TERMS = STEP, ERROR, SQUARE, GAIN, LIMIT, LIKELY = range(6)


def _totals(coding: Coding, panels: Any, panel: Lanes, work: Any, slot: Lanes) -> list[Lanes]:
    """The integer totals of a panel: one line of its rows for each query."""
    code, size, words = panel.code, coding.word_bytes, panels.codes.shape[1]
    vectors, vector_bytes = range(coding.processor.tile_vectors), coding.vector_rows * size
    group, queries = slot // coding.group_rows, range(TILE_QUERIES)
    first_query_word = (group * (words - 1) * coding.group_rows + slot) * size

    def block_totals(block: Lanes) -> list[Lanes]:
        starts = [code.constant(I32, 0, vector_bytes // 4)] * TILE_QUERIES
        if coding.has_own_step:
            line = group * (work.biases.shape[1] - 1) + block // coding.block_words
            first = line * coding.group_rows + slot
            starts = [work.biases.load(first + q).splat(vector_bytes // 4) for q in queries]
        sums = [[Variable(start.viewed_as(coding.sum_type)) for _ in vectors] for start in starts]
        with code.loop(block, minimum(block + coding.block_words, words)) as word:
            line = (panel * words + word) * len(vectors)
            rows = [panels.codes.load((line + v) * vector_bytes, vector_bytes) for v in vectors]
            for query, own_sums in enumerate(sums):
                own = work.codes.load(
                    first_query_word + (word * coding.group_rows + query) * size, size
                )
                repeated = own.viewed_as(I32 if size == 4 else I64).splat(coding.vector_rows)
                for total, row in zip(own_sums, rows, strict=True):
                    total.set(coding.accumulate(total.get(), repeated.viewed_as(I8), row))
        return [joined([coding.widen(total.get()) for total in own_sums]) for own_sums in sums]

    first_totals = block_totals(code.constant(I64, 0))
    if coding.block_words == ONE_BLOCK:
        return first_totals
    totals = [Variable(total) for total in first_totals]
    with code.loop(coding.block_words, words, coding.block_words) as block:
        for total, more in zip(totals, block_totals(block), strict=True):
            total.set(total.get() + more)
    return [total.get() for total in totals]


@generated(None)
def sweep(
    code: Code, norm: Any, panels: Any, start: Lanes, stop: Lanes, work: Any, slot: Lanes
) -> None:
    """Test rows `start` to `stop` against the queries from `slot` on.

    Fills a line of `work.values` for each query, and `work.least` with the least of each line.
    """
    coding = coding_for(norm)
    width = coding.vector_rows
    least = [Variable(code.constant(F32, math.inf, width)) for _ in range(TILE_QUERIES)]
    with code.loop(start, stop, coding.panel_rows) as first:
        totals = iter(_totals(coding, panels, first // coding.panel_rows, work, slot))
        offsets, factors = (
            panels.terms.load(2 * first + line * coding.panel_rows, coding.panel_rows)
            for line in range(2)
        )
        for query, smallest in enumerate(least):
            gain = work.terms.load(GAIN * work.terms.shape[1] + slot + query)
            values = next(totals).to(F32).apply("fmuladd", factors * gain, offsets)
            work.values.store(query * work.values.shape[1] + (first - start), values)
            smallest.set(minimum(smallest.get(), values.reduce(minimum, width)))
    work.least.store(0, code.gather([smallest.get().reduce(minimum) for smallest in least]))
