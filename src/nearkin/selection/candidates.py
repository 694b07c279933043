"""What is worth trying where the user has left a setting open. The simplest comes first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.features import Table
from nearkin.features.settings import EDIT_METRICS, Scale
from nearkin.features.text import is_prose
from nearkin.selection.learning import LEARNERS
from nearkin.selection.settings import Distance, TuningSettings
from nearkin.voting import VoteSettings

_KS = (1, 2, 3, 4, 5, 7, 9, 12, 15, 20, 25, 35, 50, 70, 100)
_WEIGHTINGS = ("uniform", "distance", "inverse_square", "triangular", "biweight")
_LEARNABLE = ("auto", "euclidean", "manhattan", "minkowski", "l1", "l2", "cityblock", "sqeuclidean")


class Space(NamedTuple):
    """The settings that decide the neighbours. Each space costs a search."""

    metric: Distance
    scale: Scale
    learn: str | None


def votes(settings: TuningSettings, rows: int) -> list[VoteSettings]:
    """`rows` is how many rows a test row has to choose from."""
    ks = settings.given("n_neighbors") or [k for k in _KS if k <= max(1, rows // 2)]
    weightings = settings.given("weights") or _WEIGHTINGS
    return [settings.vote(k, weights) for k in ks for weights in weightings]


def spaces(settings: TuningSettings, table: Table, outputs: int) -> list[Space]:
    return [
        Space(metric, scale, learn)
        for learn in settings.given("learn") or _learners(settings, table, outputs)
        for metric in settings.given("metric") or _metrics(settings, table)
        for scale in settings.given("scale") or _scales(settings, table, metric)
        if learn is None or settings.given("learn") or metric in _LEARNABLE
        if learn is None or settings.given("scale") or scale in ("standard", "auto")
    ]


def _metrics(settings: TuningSettings, table: Table) -> Sequence[Distance]:
    if settings.p != 2 or settings.metric_params:
        return ["minkowski"]
    if table.schema.form == "sparse":
        return ["euclidean", "cosine", "manhattan"]
    if table.numbers.shape[1]:
        return ["euclidean", "manhattan"]
    if len(table.texts) == 1 and not table.codes:
        return ["cosine"] if is_prose(table.texts[0]) else EDIT_METRICS
    return ["euclidean"]


def _scales(settings: TuningSettings, table: Table, metric: Distance) -> Sequence[Scale]:
    own_scale = metric in ("precomputed", "haversine", "gower", "seuclidean", "mahalanobis")
    if own_scale or callable(metric) or not table.numbers.shape[1]:
        return ["auto"]
    if table.schema.form == "sparse":
        return [None, "standard"]
    return ["standard", "minmax", "quantile", None]


def _learners(settings: TuningSettings, table: Table, outputs: int) -> Sequence[str | None]:
    dense = isinstance(table.numbers, np.ndarray) and table.numbers.shape[1] + len(table.codes) > 1
    learns = dense and outputs == 1 and not settings.is_complete and not settings.metric_params
    return [None, *LEARNERS] if learns else [None]
