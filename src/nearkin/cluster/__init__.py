"""Past one machine, on Dask, with the same search and the same vote.

    connection  a client for an address, or for workers started here; `tls` is its security
    tasks       the few shapes of graph that the rest is made of
    resident    values that stay on the workers, and the work that goes to them
    partitions  a Dask collection or a Parquet folder as a list of pieces
    queries     many queries: lazy answers, a partition at a time
    frames      the same, in line with the rows of a Dask frame
    survey      many training rows: their roles, levels and classes,
    summaries   the summary of their numbers,
    scaling     their scaling,
    fitting     and then one shard for each partition
    shards      searching every shard, and merging what they find
    sharded     the model over them; `excerpt` explains it, `tuning` tunes it, `storage` saves it

Every task is a pure function of its inputs, and all data reaches the workers through the graph. So
the scheduler can redo whatever a dead worker held. Names are imported on first use, so that asking
`is_partitioned` or opening an ordinary model needs no Dask.
"""

import os
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nearkin import files
from nearkin.files.sources import Source
from nearkin.model import Model

if TYPE_CHECKING:
    from nearkin.cluster.connection import connect as connect
    from nearkin.cluster.fitting import fit as fit
    from nearkin.cluster.queries import in_order as in_order
    from nearkin.cluster.queries import kneighbors as kneighbors
    from nearkin.cluster.queries import predict as predict
    from nearkin.cluster.queries import predict_proba as predict_proba
    from nearkin.cluster.queries import score as score
    from nearkin.cluster.sharded import ShardedModel as ShardedModel
    from nearkin.cluster.storage import check_folder as check_folder
    from nearkin.cluster.storage import load_sharded as load_sharded
    from nearkin.cluster.storage import save_sharded as save_sharded
    from nearkin.cluster.tuning import tune as tune

_HOMES = {
    "ShardedModel": "sharded",
    "check_folder": "storage",
    "connect": "connection",
    "fit": "fitting",
    "in_order": "queries",
    "kneighbors": "queries",
    "load_sharded": "storage",
    "predict": "queries",
    "predict_proba": "queries",
    "save_sharded": "storage",
    "score": "queries",
    "tune": "tuning",
}

__all__ = [*_HOMES, "is_parquet", "is_partitioned", "load_model", "save_model"]

#: The file that makes a folder a model.
MANIFEST = "shards.json"


def is_partitioned(X: object) -> bool:
    """Whether X is a Dask collection, or the path of a Parquet folder or file."""
    if type(X) is np.ndarray:  # the usual answer, in time for calls of one row
        return False
    return hasattr(type(X), "to_delayed") or is_parquet(X)


def is_parquet(X: object) -> bool:
    if not isinstance(X, str | os.PathLike) or not os.fspath(X):
        return False
    path = Path(X).expanduser()
    return path.suffix.lower() in (".parquet", ".pq") or os.path.isdir(path)  # noqa: PTH112


def load_model(path: Source) -> Model:
    """The model in a file, or the sharded model in a folder."""
    if not Path(path, MANIFEST).expanduser().is_file():
        return files.load_model(path)
    from nearkin.cluster import load_sharded

    return load_sharded(path)


def save_model(model: Model, path: Source, inputs: Iterable[Source] = ()) -> None:
    """To a file, or to a folder if the model is sharded."""
    if not model.is_sharded:
        return files.save_model(model, path, inputs)
    from nearkin.cluster import save_sharded

    return save_sharded(model, path, inputs)  # type: ignore[arg-type]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not all(map(find_spec, ("dask", "distributed"))):
        raise ImportError(
            "Clusters, sharded models and paths of Parquet need Dask. Install nearkin with its "
            "`dask` extra, or run: pip install 'dask[dataframe,distributed]' cryptography"
        )
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
