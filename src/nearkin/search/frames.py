"""Choosing how each cell's rows are rounded. A poor choice lets more rows through, and no more."""

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.kernels.codings import coding_for
from nearkin.kernels.formulas import Formula
from nearkin.kernels.rounding import SMALLEST_STEP, Frames
from nearkin.metrics.embedding import framed, sample_rows

_CELL_SAMPLE, _SPREAD_SAMPLE = 15, 120
# Narrower rows are cheap enough to measure that finer codes would not pay.
_FEWEST_TO_SPLIT = 48


def fit_frames(
    coordinates: Array, starts: Ints, order: Array, norm: Formula, scale: float, may_split: bool
) -> Frames:
    """Centres come from the rows: float32 ones may be far off in a small, distant cell."""
    picks = starts[:-1, None] + np.diff(starts)[:, None] * np.arange(_CELL_SAMPLE) // _CELL_SAMPLE
    sample = coordinates[order[np.minimum(picks, len(order) - 1)]]
    centres = np.sort(sample, axis=1)[:, _CELL_SAMPLE // 2].astype(np.float64)
    coding, columns = coding_for(norm), coordinates.shape[1]
    sources, steps = np.arange(columns), np.zeros(len(centres))
    if not coding.has_own_step:
        # Leave out the widest rows of the sample: outliers are clipped rather than served.
        widths = np.abs(framed(sample, centres[:, None], scale)).max(axis=2)
        steps = np.sort(widths, axis=1)[:, -3] * (1.2 / coding.largest_code)
    elif may_split and columns >= _FEWEST_TO_SPLIT:
        gaps = framed(sample, centres[:, None], scale).reshape(-1, columns)
        sources = _split_wide_columns(sample_rows(gaps, _SPREAD_SAMPLE))
    factors = 1 / np.sqrt(np.bincount(sources)[sources])
    steps = np.maximum(steps, SMALLEST_STEP).astype(np.float32)
    return Frames(norm, scale, centres, steps, sources, factors * scale)


def _split_wide_columns(gaps: Floats) -> Ints:
    """The column behind each code, with up to a tenth more codes than columns.

    A row's widest column sets its step. Writing that column m times, each divided by sqrt(m),
    keeps all Euclidean distances and makes the step that much finer.
    """
    columns = gaps.shape[1]
    squares = np.sort(np.square(gaps), axis=0)[len(gaps) * 9 // 10]
    cap = 2.5 * squares.mean() + 1e-300
    while (extras := (squares // cap).astype(np.int64)).sum() > columns // 10:
        cap *= 1.3
    # Copies are scattered, so that no run of codes is much longer than the others.
    copies = sample_rows(np.repeat(np.arange(columns), extras), columns)
    return np.insert(
        np.arange(columns), np.arange(len(copies)) * columns // max(1, len(copies)), copies
    )
