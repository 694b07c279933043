"""Refusals of values on which a distance is not defined."""

import numpy as np

from nearkin.arrays import Array, frozen, is_known_tame
from nearkin.errors import RowError
from nearkin.kernels.rows import largest_pattern
from nearkin.metrics.linear import lengths
from nearkin.threads import run_all, spans

SMALLEST_VALUE, LARGEST_VALUE = 1e-140, 1e150
SHORTEST_ROW, LONGEST_ROW = 1e-70, 1e70
_CHUNK_VALUES = 1 << 20

# For each size of float: the integers that view it, the bits below its sign, and the largest
# value allowed, as such an integer.
_PATTERNS: dict[int, tuple[type[np.integer], np.integer, int]] = {
    4: (np.int32, np.int32(2**31 - 1), int(np.finfo(np.float32).max.view(np.int32))),
    8: (np.int64, np.int64(2**63 - 1), int(np.float64(LARGEST_VALUE).view(np.int64))),
}


def is_tame(vectors: Array) -> bool:
    """Whether all values are finite and safe to square."""
    integers, magnitude, allowed = _PATTERNS[vectors.itemsize]
    return largest_pattern(frozen(vectors).view(integers).ravel(), magnitude) <= allowed


def check_values(vectors: Array, *, allow_nan: bool = False) -> None:
    """Refuse infinity, NaN, and values whose squares would overflow."""
    if is_known_tame(vectors):
        return
    chunks = spans(len(vectors), _CHUNK_VALUES * len(vectors) // max(1, vectors.size))
    if all(run_all(lambda rows: is_tame(vectors[rows]), chunks, None)):
        return
    bad = np.abs(vectors) > np.float64(LARGEST_VALUE)
    if not allow_nan:
        bad |= np.isnan(vectors)
    if bad.any():
        place = np.unravel_index(bad.argmax(), bad.shape)
        value = vectors[place]
        where = f" at row {place[0]}, column {place[1]}" if len(place) == 2 else ""
        if np.isfinite(value):
            what, advice = f"{value:g}", ", which is too large to square; rescale it"
        else:
            what, advice = "NaN" if np.isnan(value) else "infinity", ""
        message = f"Input X contains {what}{where}{advice}"
        if not where:
            raise ValueError(message)
        raise RowError(message, int(place[0]), f" holds {what}{advice or '; give it a number'}")


def check_squares(vectors: Array, metric: str) -> None:
    """Refuse a table in which every value is too small to square, unless all are 0."""
    for part in (vectors[:1], vectors):
        largest = float(np.fmax.reduce(np.abs(part), axis=None, initial=0))
        if largest >= SMALLEST_VALUE:
            return
    if largest:
        raise ValueError(
            f"the values of X are at most {largest:g}, which is too small to square for metric "
            f"{metric!r}; rescale them"
        )


def check_lengths(vectors: Array, metric: str, *, centred: bool) -> None:
    """Refuse rows that have no direction, or whose lengths cannot be multiplied."""

    def check(rows: slice) -> None:
        chunk = vectors[rows]
        if centred:
            chunk = chunk - chunk[:, :1].astype(np.float64)
        with np.errstate(over="ignore"):
            sizes = lengths(chunk)
        doubtful = np.flatnonzero((sizes < SHORTEST_ROW) | (sizes > LONGEST_ROW))
        # float32 squares run out of range long before the float64 formula does.
        for row, size in zip(doubtful, lengths(chunk[doubtful].astype(np.float64)), strict=True):
            if not SHORTEST_ROW <= size <= LONGEST_ROW:
                blank = "constant" if centred else "a zero vector"
                fault = "too large or too small to square" if chunk[row].any() else blank
                problem = f" is {fault}, so its {metric} distance is undefined"
                raise RowError(f"row {rows.start + row}{problem}", rows.start + row, problem)

    run_all(check, spans(len(vectors), max(1, _CHUNK_VALUES // vectors.shape[1])), None)
