"""Choosing how each cell's rows are rounded. A poor choice lets more rows through, and no more."""

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.codings import coding_for
from nearkin.kernels.rounding import SMALLEST_STEP, Frames
from nearkin.metrics.embedding import framed, sample_rows
from nearkin.search.placement import Placement

_CELL_SAMPLE, _SPREAD_SAMPLE = 15, 120
# Narrower rows are cheap enough to measure that finer codes would not pay.
_FEWEST_TO_SPLIT = 48


def fit_frames(
    placement: Placement, starts: Ints, order: Array, scale: float, may_split: bool
) -> Frames:
    """Centres come from the rows: float32 ones may be far off in a small, distant cell."""
    norm, columns = placement.embedding.norm, placement.columns
    picks = starts[:-1, None] + np.diff(starts)[:, None] * np.arange(_CELL_SAMPLE) // _CELL_SAMPLE
    sample = placement[order[np.minimum(picks.ravel(), len(order) - 1)]][0]
    sample = sample.reshape(*picks.shape, columns)
    centres = np.sort(sample, axis=1)[:, _CELL_SAMPLE // 2].astype(np.float64)
    coding, copied, steps = coding_for(norm), np.empty(0, np.int64), np.zeros(len(centres))
    if not coding.has_own_step:
        # Leave out the widest rows of the sample: outliers are clipped rather than served.
        widths = np.abs(framed(sample, centres[:, None], scale)).max(axis=2)
        steps = np.sort(widths, axis=1)[:, -3] * (1.2 / coding.largest_code)
    elif may_split and columns >= _FEWEST_TO_SPLIT:
        gaps = framed(sample, centres[:, None], scale).reshape(-1, columns)
        copied = _wide_columns(sample_rows(gaps, _SPREAD_SAMPLE))
    factors = scale / np.sqrt(1 + np.bincount(copied, minlength=columns))
    steps = np.maximum(steps, SMALLEST_STEP).astype(np.float32)
    return Frames(norm, scale, centres, steps, factors, copied, _places(columns, len(copied)))


def _wide_columns(gaps: Floats) -> Ints:
    """The columns to code again, some of them many times: in all, up to a tenth more codes.

    A row's widest column sets its step. Writing that column m times, each divided by sqrt(m),
    keeps all Euclidean distances and makes the step that much finer.
    """
    columns = gaps.shape[1]
    squares = np.sort(np.square(gaps), axis=0)[len(gaps) * 9 // 10]
    cap = 2.5 * squares.mean() + 1e-300
    while (extras := (squares // cap).astype(np.int64)).sum() > columns // 10:
        cap *= 1.3
    return sample_rows(np.repeat(np.arange(columns), extras), columns)


def _places(columns: int, copies: int) -> Ints:
    """Copies are spread among the columns, so that no run of codes is much longer than the rest."""
    places = np.arange(columns + copies)
    if not copies:
        return places
    spread = places[:copies] * (columns + copies) // copies
    return np.concatenate([np.delete(places, spread), spread])
