"""Answers for a Dask frame or series, as frames or series with its index.

They come from `map_partitions`, the one way that Dask knows to keep rows in line. Anything else
it would line up by a shuffle on the index, which pairs rows wrongly where each partition numbers
its rows from 0. So the task for a partition has to ask the shards of a sharded model itself.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import pandas as pd
from dask.dataframe.utils import make_meta
from distributed import worker_client

from nearkin.arrays import Array
from nearkin.cluster.resident import sent
from nearkin.cluster.sharded import ShardedModel
from nearkin.cluster.tasks import constant, current_client
from nearkin.model import Model

#: From a model, the rows of a partition and its number, to arrays with a row for each.
type Answering = Callable[[Model, Any, int], Sequence[Array]]


def beside(X: Any, model: Model, answer: Answering, names: Sequence[Array] | None) -> list[Any]:
    """For each array of `answer`, a series, or a frame with its `names` for columns."""
    blanks = answer(model, [], 0)
    meta = _side_by_side(blanks, make_meta(X).index)
    if blanks[0].ndim == 1:  # with no labels to look at, pandas would take strings for objects
        meta = meta.astype(pd.Series(model.classes).dtype)
    if isinstance(model, ShardedModel):
        shards = replace(model.rows, resident=model.rows.resident.borrowed())
        fitted = constant(replace(model, rows=shards))
    else:
        fitted = sent(model)
    together = X.map_partitions(
        _answered,
        fitted,
        answer=answer,
        asks_workers=model.is_sharded and current_client() is not None,
        meta=meta,
    )
    places, answers = itertools.count(), []
    for number, blank in enumerate(blanks):
        if blank.ndim == 1:
            answers.append(together[next(places)].rename("prediction"))
        else:
            columns = names[number] if names else range(blank.shape[1])
            naming = {next(places): name for name in columns}
            answers.append(together[list(naming)].rename(columns=naming))
    return answers


def _answered(
    rows: Any,
    model: Model,
    answer: Answering,
    asks_workers: bool,
    partition_info: Mapping[str, int],
) -> pd.DataFrame:
    # While it waits, the task gives up its thread.
    with worker_client() if asks_workers else nullcontext():
        return _side_by_side(answer(model, rows, partition_info["number"]), rows.index)


def _side_by_side(arrays: Sequence[Array], index: pd.Index) -> pd.DataFrame:
    return pd.concat(map(pd.DataFrame, arrays), axis=1, ignore_index=True).set_axis(index)
