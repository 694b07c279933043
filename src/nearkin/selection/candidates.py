"""What is worth trying where the user has left a setting open. The simplest comes first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from nearkin.features import Table
from nearkin.features.encoder import MOST_CODED_LEVELS
from nearkin.features.settings import Scale
from nearkin.features.text import is_prose
from nearkin.metrics import EDIT_METRICS
from nearkin.metrics.catalog import MINKOWSKI_NAMES
from nearkin.selection.learning import LEARNERS
from nearkin.selection.settings import Distance, TuningSettings
from nearkin.voting import VoteSettings

_KS = (1, 3, 5, 7, 10, 15, 22, 33, 50, 75)
_WEIGHTINGS = ("uniform", "distance", "biweight")

_LEARNABLE = {"sqeuclidean", *MINKOWSKI_NAMES} - {"chebyshev", "infinity"}
_OWN_SCALE = ("gower", "seuclidean", "mahalanobis")
_FEWEST_ROWS_TO_LEARN = 30
_MOST_COLUMNS_TO_PROJECT = 1000
#: No index can serve a distance with trees in it, so on more rows it would predict too slowly.
_MOST_ROWS_FOR_TREES = 20_000
#: With fewer wrong rows than this left to mend, no gain could be told from luck.
_MISTAKES_WORTH_TREES = 5
_WITH_TREES = {"forest", "nca+forest"}


class Space(NamedTuple):
    """The settings that decide the neighbours. Each space costs a search."""

    metric: Distance
    scale: Scale
    learn: str | None


class Standing(Protocol):
    """How the spaces have done so far."""

    #: The fewest test rows that any candidate got wrong.
    mistakes: int

    def leader(self) -> Space: ...


def votes(settings: TuningSettings, rows: int) -> list[VoteSettings]:
    """`rows` is how many rows a test row has to choose from."""
    ks = settings.given("n_neighbors") or [k for k in _KS if k <= max(1, rows // 2)]
    weightings = settings.given("weights") or _WEIGHTINGS
    return [settings.vote(k, weights) for k in ks for weights in weightings]


def spaces(
    settings: TuningSettings, table: Table, outputs: int, standing: Standing
) -> Iterator[Space]:
    """The user's lists are tried in every combination. An open setting follows the leader.

    That is the best space so far, so each space must be scored before the next is asked for.
    """
    metrics, scales = settings.given("metric"), settings.given("scale")
    given = settings.given("learn")
    learners = given or _learners(settings, table, outputs)
    if None in learners:
        yield from _plain_spaces(settings, table, standing)
    for metric in metrics or _metrics(settings, table)[:1]:
        learns = bool(given) or (isinstance(metric, str) and metric in _LEARNABLE)
        # What is learned makes up for the columns' sizes, but not for their skew.
        skewed = None in learners and not scales and standing.leader().scale == "quantile"
        for scale in scales or (["quantile"] if skewed else _scales(settings, table, metric)[:1]):
            for learn in filter(None, learners if learns else ()):
                if given or learn not in _WITH_TREES or standing.mistakes >= _MISTAKES_WORTH_TREES:
                    yield Space(metric, scale, learn)


def _plain_spaces(settings: TuningSettings, table: Table, standing: Standing) -> Iterator[Space]:
    metrics, scales = settings.given("metric"), settings.given("scale")
    for metric in metrics or _metrics(settings, table):
        listed = scales or _scales(settings, table, metric)[: None if metrics else 1]
        yield from (Space(metric, scale, None) for scale in listed)
    if not (metrics or scales):
        metric = standing.leader().metric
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
    if settings.encoding == "autoencoder":  # each scaling would train a network of its own
        return ["standard"]
    if table.schema.form == "sparse" or metric in ("cosine", "correlation"):
        return [None, "standard"]
    if settings.features(metric, None).ignores_shifts:
        return ["standard", "minmax", "quantile", None]
    return ["auto"]


def _learners(settings: TuningSettings, table: Table, outputs: int) -> Sequence[str | None]:
    sizes = [len(table.schema.listed[place].levels) for place in table.schema.categories]
    coded = [levels for levels in sizes if levels <= MOST_CODED_LEVELS]
    columns = table.numbers.shape[1] + sum(coded)
    if (
        not isinstance(table.numbers, np.ndarray)
        or settings.is_complete
        or settings.metric_params
        or outputs > 1
        or len(table) < _FEWEST_ROWS_TO_LEARN
    ):
        return [None]
    if columns < 2:
        return [None, "weights"] if columns and len(coded) < len(sizes) else [None]
    unwanted = set()
    if columns > _MOST_COLUMNS_TO_PROJECT:
        unwanted |= {"lda", "nca", "nca+forest"}
    if settings.given("metric") or settings.p != 2 or len(table) > _MOST_ROWS_FOR_TREES:
        unwanted |= _WITH_TREES
    return [None, *(name for name in LEARNERS if name not in unwanted)]
