"""Putting the columns of short sparse rows in order, with no branch to mispredict.

scikit-learn's vectorizers and neighbour graphs leave them out of order. A value's place in its row
is the number of lower columns there, which is counted for many values at once.
"""

from nearkin.arrays import Array, Floats
from nearkin.kernels.compile import kernel
from nearkin.kernels.lanes import I32, Code, Lanes, Memory, Variable, generated
from nearkin.kernels.sparse import SparseRows

LONGEST_RANKED = 1024  # the work grows with the square of a row's length
_WIDTH = 32


@generated(None)
def _rank(code: Code, columns: Memory, length: Lanes, ranks: Memory) -> None:
    with code.loop(0, length, _WIDTH) as first:
        own, lower = columns.load(first, _WIDTH), Variable(code.constant(I32, 0, _WIDTH))
        with code.loop(0, length) as other:
            lower.set(lower.get() - (own > columns.load(other)).to(I32))
        ranks.store(first, lower.get())


@kernel
def order_columns(
    matrix: SparseRows, span: tuple[int, int], scratch: Array, columns: Array, values: Floats
) -> bool:
    """Copy a span of rows in order. Returns False at a row that is long or repeats a column.

    scratch: (2, LONGEST_RANKED) int32.
    """
    own, ranks = scratch[0], scratch[1]
    for row in range(span[0], span[1]):
        start, length = matrix.starts[row], matrix.starts[row + 1] - matrix.starts[row]
        if length > LONGEST_RANKED:
            return False
        for place in range(length):
            own[place] = matrix.columns[start + place]
        _rank(own, length, ranks)
        shortfall = 0  # equal columns share the lowest of their ranks
        for place in range(length):
            target = start + ranks[place]
            columns[target], values[target] = own[place], matrix.values[start + place]
            shortfall += place - ranks[place]
        if shortfall:
            return False
    return True
