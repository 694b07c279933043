"""A user's weighting: a function from a matrix of distances, a row for each query, to weights."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Floats
from nearkin.kernels.weights import VoteRule, count_places
from nearkin.search.neighbors import Neighbors
from nearkin.threads import spans

_MOST_CELLS = 1 << 24  # for lists that ties have lengthened; all others go in one call


def weigh_entries(
    function: Callable[[Floats], ArrayLike], rule: VoteRule, neighbors: Neighbors
) -> Floats:
    """For each entry, the summed weight of the places that it takes.

    Ties and undefined distances give queries different numbers of places. The function is called
    once for each number, so that it always sees a full matrix.
    """
    starts, distances, _, counts = neighbors
    levels, places = np.zeros((2, len(distances)))
    count_places(rule, starts, distances, counts, levels, places)
    taken = places.astype(np.int64)
    widths = np.diff(np.concatenate(([0], taken.cumsum()))[starts])
    entry_widths = np.repeat(widths, np.diff(starts)) * (taken > 0)
    weights = np.zeros(len(distances))
    for width in np.unique(widths[widths > 0]):
        entries = np.flatnonzero(entry_widths == width)
        offsets = taken[entries].cumsum() - taken[entries]
        firsts = np.append(np.flatnonzero(offsets % width == 0), len(entries))
        queries = len(firsts) - 1
        for span in spans(queries, _MOST_CELLS // width if width > rule.k else queries):
            part = slice(firsts[span.start], firsts[span.stop])
            matrix = np.repeat(distances[entries[part]], taken[entries[part]]).reshape(-1, width)
            cells = _checked(function(matrix), matrix.shape).ravel()
            weights[entries[part]] = np.add.reduceat(cells, offsets[part] - offsets[part.start])
    return weights


def _checked(result: ArrayLike, shape: tuple[int, ...]) -> Floats:
    weights = np.asarray(result, np.float64)
    if weights.shape != shape:
        raise ValueError(
            f"The weights function must return one weight for each distance, shape {shape}, "
            f"but returned shape {weights.shape}."
        )
    if not (weights >= 0).all():
        raise ValueError("The weights function returned a negative weight or NaN.")
    infinite = np.isinf(weights)  # as from 1 / 0: those rows take all the weight
    return np.where(infinite.any(axis=1, keepdims=True), infinite, weights)
