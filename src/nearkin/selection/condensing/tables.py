"""Condensing a user's rows, on which a classifier will then be fitted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nearkin.arrays import Ints
from nearkin.features import Features, FeatureSettings, Table, read_training
from nearkin.features.growth import learns_more_than_scaling
from nearkin.features.settings import Roles, Scale
from nearkin.selection.condensing.methods import Condensed, Condenser, Seed
from nearkin.selection.condensing.space import Space
from nearkin.voting import Voters, read_voters


def condense(
    X: Any,
    y: Any,
    method: str = "hart",
    *,
    random_state: Seed = None,
    n_neighbors: int = 3,
    metric: str | Callable[..., float] = "minkowski",
    p: float = 2,
    metric_params: Mapping[str, Any] | None = None,
    scale: Scale = "auto",
    encoding: str = "onehot",
    roles: Roles | None = None,
    n_jobs: int | None = None,
) -> Ints:
    """The numbers of the rows worth keeping, from 0 and in order. Every class keeps a row.

    Parameters
    ----------
    X, y
        Anything that `KNeighborsClassifier.fit` takes. Copies of a row whose labels differ are
        reported in a warning.
    method : {"hart", "reduced", "wilson", "wilson+hart", "duplicates"}
        After `hart`, a classifier with one neighbour, fitted on the kept rows, gets every row of X
        right. `reduced` then drops those that this does not need. `wilson` drops the rows that
        their neighbours outvote, and `duplicates` those that repeat an earlier row and its label.
    random_state : int, Generator or RandomState, optional
        Shuffles the order in which Hart's rule visits the rows. By default it is their own.
    n_neighbors : int
        How many neighbours vote on a row in Wilson's editing.
    metric, p, metric_params, scale, encoding, roles, n_jobs
        As in `KNeighborsClassifier`. Give the classifier the same ones.
    """
    condenser = Condenser(method, n_neighbors, random_state)
    settings = FeatureSettings(metric, p, metric_params, scale, encoding, roles)
    table = read_training(X, settings, n_jobs)
    outputs = read_voters(y, None, len(table))
    condensed = condense_table(table, outputs, condenser, settings, n_jobs)
    condensed.warn_of_conflicts()
    return condensed.kept


def condense_table(
    table: Table,
    outputs: Sequence[Voters],
    condenser: Condenser,
    settings: FeatureSettings,
    n_jobs: int | None,
) -> Condensed:
    features, points = Features.fit(table, settings, n_jobs)
    space = Space.of(points, features.metric, outputs, n_jobs)

    def refit(rows: Ints) -> Space:
        refitted, _ = Features.fit(table.take(rows), settings, n_jobs)
        return Space.of(refitted.transform(table, n_jobs), refitted.metric, outputs, n_jobs)

    return condenser(space, refit if _moves_with_its_rows(features) else None)


def _moves_with_its_rows(features: Features) -> bool:
    """A network moves too, but so freely that no set of rows would settle it."""
    moves = isinstance(features.scale, str) or learns_more_than_scaling(features)
    return moves and not features.encoder.maps
