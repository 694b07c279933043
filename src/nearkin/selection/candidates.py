"""What is worth trying where the user has left a setting open. The simplest comes first."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nearkin.features import FeatureSettings, Table
from nearkin.features.encoder import Encoder
from nearkin.features.settings import EDIT_METRICS, Scale
from nearkin.features.text import is_prose
from nearkin.selection.learning import LEARNERS
from nearkin.selection.settings import Distance, TuningSettings
from nearkin.voting import VoteSettings

_KS = (1, 3, 5, 7, 10, 15, 22, 33, 50, 75)
_WEIGHTINGS = ("uniform", "distance", "inverse_square", "triangular", "biweight")

_LEARNABLE = ("euclidean", "l2", "sqeuclidean", "manhattan", "l1", "cityblock", "minkowski")
_OWN_SCALE = ("gower", "seuclidean", "mahalanobis")
_FEWEST_ROWS_TO_LEARN = 30
_MOST_COLUMNS_TO_PROJECT = 1000
#: No index can serve a distance with trees in it, so on more rows it would predict too slowly.
_MOST_ROWS_FOR_TREES = 20_000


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


def spaces(
    settings: TuningSettings, table: Table, outputs: int, leader: Callable[[], Space]
) -> Iterator[Space]:
    """The user's lists are tried in every combination. An open setting follows the `leader`.

    That is the best space so far, so each space must be scored before the next is asked for.
    """
    metrics, scales = settings.given("metric"), settings.given("scale")
    learners = settings.given("learn") or _learners(settings, table, outputs)
    if None in learners:
        yield from _plain_spaces(settings, table, leader)
    for metric in metrics or _metrics(settings, table)[:1]:
        learns = bool(settings.given("learn")) or metric in _LEARNABLE
        # What is learned makes up for the columns' sizes, but not for their skew.
        skewed = None in learners and not scales and leader().scale == "quantile"
        for scale in scales or (["quantile"] if skewed else _scales(settings, table, metric)[:1]):
            yield from (Space(metric, scale, learn) for learn in learners if learn and learns)


def _plain_spaces(
    settings: TuningSettings, table: Table, leader: Callable[[], Space]
) -> Iterator[Space]:
    metrics, scales = settings.given("metric"), settings.given("scale")
    for metric in metrics or _metrics(settings, table):
        listed = scales or _scales(settings, table, metric)[: None if metrics else 1]
        yield from (Space(metric, scale, None) for scale in listed)
    if not (metrics or scales):
        metric = leader().metric
        yield from (Space(metric, scale, None) for scale in _scales(settings, table, metric)[1:])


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
    if not table.numbers.shape[1] or metric in _OWN_SCALE:
        return ["auto"]
    if table.schema.form == "sparse" or metric in ("cosine", "correlation"):
        return [None, "standard"]
    if settings.features(metric, None).ignores_shifts:
        return ["standard", "minmax", "quantile", None]
    return ["auto"]


def _learners(settings: TuningSettings, table: Table, outputs: int) -> Sequence[str | None]:
    dense = isinstance(table.numbers, np.ndarray) and not settings.is_complete
    block = Encoder.fit(table.take(slice(1)), FeatureSettings()).dense if table.codes else None
    columns = sum(block.widths) if block else table.numbers.shape[1]
    if (
        not dense
        or settings.metric_params
        or outputs > 1
        or columns < 2
        or len(table) < _FEWEST_ROWS_TO_LEARN
    ):
        return [None]
    unwanted = set()
    if columns > _MOST_COLUMNS_TO_PROJECT:
        unwanted |= {"lda", "nca", "nca+forest"}
    if settings.given("metric") or settings.p != 2 or len(table) > _MOST_ROWS_FOR_TREES:
        unwanted |= {"forest", "nca+forest"}
    return [None, *(name for name in LEARNERS if name not in unwanted)]
