"""The metric over an encoder's points, when they have several parts too.

Each part adds to the distance raised to the metric's power, as one more column would. Two
different levels add 2, as under one-hot coding, and so do two texts with nothing in common.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nearkin.features.encoder import Encoder, gower_share
from nearkin.features.schema import Schema
from nearkin.features.settings import FeatureSettings
from nearkin.metrics import EDIT_METRICS, Joined, Metric, Parts, Points, make_metric

_MISMATCH = 2.0


def fit_metric(
    settings: FeatureSettings,
    schema: Schema,
    encoder: Encoder,
    points: Points,
    learned: Mapping[str, Any] | None = None,
) -> Metric:
    """`learned` are the parameters of the first part's metric, if it has been fitted before."""
    parts = list(points.blocks) if isinstance(points, Parts) else [points]
    leaves = parts.pop() if encoder.forest else None
    gower = settings.metric == "gower"
    if encoder.texts and not isinstance(points, Parts):
        return _lone_text_metric(settings, encoder, points)
    if settings.metric in EDIT_METRICS and not encoder.texts:
        raise ValueError(
            f"The {settings.metric} metric compares strings. Give X as a list of strings, or as a "
            "table with a text column."
        )
    metrics, weights, powers = [], [], []
    p: float = 1 if gower else 2
    if len(parts) > len(encoder.texts) + bool(encoder.uncoded):
        params = _by_output_column(settings, schema, encoder) if learned is None else learned
        first = _vector_metric(settings, parts.pop(0), params)
        if not (parts or encoder.forest):
            return first
        p = _power(first)
        metrics, weights, powers = [first], [1.0], [p]
    elif not gower and settings.metric not in EDIT_METRICS:
        p = _power(_vector_metric(settings, np.eye(2), None))
    mismatch = gower_share(schema) if gower else _MISMATCH
    if encoder.uncoded:
        params = {"w": encoder.code_weights} if encoder.code_weights else None
        metrics.append(make_metric("hamming", parts.pop(0), params=params))
        weights.append(mismatch * (sum(encoder.code_weights) or len(encoder.uncoded)))
        powers.append(1)
    for tf_idf, part in zip(encoder.texts, parts, strict=True):
        raw = settings.metric == "levenshtein"
        name = "cosine" if tf_idf else "levenshtein" if raw else "normalized_levenshtein"
        metrics.append(make_metric(name, part))
        weights.append(1 if raw else mismatch)
        powers.append(1 if tf_idf else p)
    if encoder.forest and leaves is not None:
        metrics.append(make_metric("hamming", leaves))
        weights.append(encoder.forest.weight)
        powers.append(1)
    return Joined(tuple(metrics), tuple(weights), tuple(powers), p)


def _power(metric: Metric) -> float:
    """The power at which the metric's columns add up; 2 if there is none."""
    return metric.power or (1 if metric.name == "sqeuclidean" else 2)


def _vector_metric(
    settings: FeatureSettings, points: Points, params: Mapping[str, Any] | None
) -> Metric:
    if settings.metric == "gower":
        return make_metric("manhattan", points)
    if settings.metric is None or settings.metric in ("auto", *EDIT_METRICS):
        return make_metric("minkowski", points, settings.p, params)
    return make_metric(settings.metric, points, settings.p, params)


def _lone_text_metric(settings: FeatureSettings, encoder: Encoder, points: Points) -> Metric:
    if settings.metric == "gower":
        return make_metric("cosine" if encoder.texts[0] else "normalized_levenshtein", points)
    if settings.metric is None or settings.metric_is_open:
        return make_metric("cosine" if encoder.texts[0] else "levenshtein", points)
    return make_metric(settings.metric, points, settings.p, settings.metric_params)


def _by_output_column(
    settings: FeatureSettings, schema: Schema, encoder: Encoder
) -> Mapping[str, Any] | None:
    """The user gives a weight or variance for each input column, which may have become several."""
    if not settings.metric_params or encoder.dense is None or callable(settings.metric):
        return settings.metric_params
    sources = encoder.dense_sources(schema)
    return {
        name: np.asarray(value)[sources]
        if name in ("w", "V") and np.shape(value) == (schema.width,)
        else value
        for name, value in settings.metric_params.items()
    }
