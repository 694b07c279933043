"""What scaling, TF-IDF and the metric take from the training rows, beyond their summary.

Quantiles are read from whole columns, and so agree with one machine's bit for bit.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.cluster.partitions import Chunk, Training, join_rows, read_chunk
from nearkin.cluster.tasks import compute, constant, merged, task
from nearkin.features import Features, Schema, Summary
from nearkin.features.encoder import Encoder
from nearkin.features.fitted import dense_part
from nearkin.features.scaling import Affine, Ranks, fit_scaling
from nearkin.features.text import TfIdf, count_words
from nearkin.metrics.spreads import covariances, variances
from nearkin.threads import spans

if TYPE_CHECKING:
    import polars as pl

#: The most values that one task sorts. A longer column is thinned to this, evenly.
SORTED_AT_ONCE = 1 << 25


def whole_encoder(training: Training, sample: Features) -> Encoder:
    """The sample's encoder, with the quantiles and the words of all rows."""
    encoder, schema = sample.encoder, constant(sample.schema)
    dense = encoder.dense
    if dense and dense.numbers and str(sample.scale) in ("robust", "quantile"):
        numbers = dataclasses.replace(dense.numbers, scaling=_by_quantiles(training, sample))
        dense = dataclasses.replace(dense, numbers=numbers)
    texts = list(encoder.texts)
    for slot in (slot for slot, tf_idf in enumerate(texts) if tf_idf):
        counts = compute(merged(training.each(_word_counts, schema, slot=slot), _add_counts))
        texts[slot] = TfIdf.of_counts(counts, len(training))
    return dataclasses.replace(encoder, dense=dense, texts=tuple(texts))


def learned_from(
    training: Training, sample: Features, encoder: Encoder
) -> Mapping[str, Any] | None:
    """The parameters that the metric takes from the rows: all are functions of their spread."""
    if sample.learned is None or sample.settings.metric_params:
        return sample.learned
    crossed = "VI" in sample.learned
    parts = training.each(_Moments.of, constant(sample.schema), constant(encoder), crossed=crossed)
    rows, _, scatter = compute(merged(parts, _Moments.merge))
    if "gamma" in sample.learned:
        return {"gamma": 1 / (float(scatter.sum()) / rows or 1)}
    spread = scatter / max(1, rows - 1)
    return {"V": spread if crossed else np.where(spread > 0, spread, 1)}


def _by_quantiles(training: Training, sample: Features) -> Affine | Ranks:
    """The partitions are turned into groups of columns, and a task fits each group."""
    step = -(-len(training) // SORTED_AT_ONCE)
    groups = spans(len(sample.summary.low), SORTED_AT_ONCE * step // len(training))
    thinned = training.each(_thinned, constant(sample.schema), step=step)
    given = {"scale": sample.scale, "ignores_shifts": sample.settings.ignores_shifts}
    fitted = compute(
        [
            task(
                _fit_columns,
                [task(_columns, numbers, columns=columns) for numbers in thinned],
                summary=_of_columns(sample.summary, columns),
                **given,
            )
            for columns in groups
        ]
    )
    fields = zip(*map(dataclasses.astuple, fitted), strict=True)
    scaling: Affine | Ranks = type(fitted[0])(*map(np.concatenate, fields))
    return scaling


def _thinned(chunk: Chunk, schema: Schema, first_row: int, step: int) -> Array:
    return np.array(read_chunk(chunk, schema, first_row).numbers[-first_row % step :: step])


def _columns(numbers: Array, columns: slice) -> Array:
    return numbers[:, columns].copy()


def _of_columns(summary: Summary, columns: slice) -> Summary:
    rows, *arrays = dataclasses.astuple(summary)
    return Summary(rows, *(array[columns] for array in arrays))


def _fit_columns(
    pieces: list[Array], summary: Summary, scale: str, ignores_shifts: bool
) -> Affine | Ranks:
    return fit_scaling(scale, summary, np.concatenate(pieces), ignores_shifts, 1)


def _word_counts(chunk: Chunk, schema: Schema, first_row: int, slot: int) -> pl.DataFrame:
    return count_words(read_chunk(chunk, schema, first_row).texts[slot])


def _add_counts(parts: list[pl.DataFrame]) -> pl.DataFrame:
    counts: pl.DataFrame = join_rows(parts)
    return counts.group_by("word").sum()


class _Moments(NamedTuple):
    rows: int
    mean: Floats
    scatter: Floats  # summed squares about the mean: of each column, or crossed in a matrix

    @classmethod
    def of(
        cls, chunk: Chunk, schema: Schema, encoder: Encoder, first_row: int, crossed: bool
    ) -> _Moments:
        vectors = dense_part(encoder, encoder(read_chunk(chunk, schema, first_row), 1))
        spread = covariances(vectors) if crossed else variances(vectors)
        return cls(len(vectors), Summary.of(vectors, 1).mean, spread * (len(vectors) - 1))

    @classmethod
    def merge(cls, parts: list[_Moments]) -> _Moments:
        rows, means, scatters = map(np.array, zip(*parts, strict=True))
        mean = means[0] + np.average(means - means[0], axis=0, weights=rows)
        gaps = (means - mean) * np.sqrt(rows)[:, None]
        between = gaps.T @ gaps if scatters.ndim == 3 else np.square(gaps).sum(axis=0)
        return cls(int(rows.sum()), mean, scatters.sum(axis=0) + between)
