"""`class_weight` and `cost`, from the user's labels to arrays in the order of the classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.voting.voters import Voters

_FEW_ROWS = 5
_MOST_COSTED_CLASSES = 20_000  # their matrix takes 3.2 GB
_UNWEIGHTED, _NO_COST = np.empty(0), np.empty((0, 0))


def class_weights(setting: object, voters: Voters) -> Floats:
    """A factor for each class, or an empty array for none."""
    if setting is None:
        return _UNWEIGHTED
    if isinstance(setting, str) and setting == "balanced":
        return _balanced(voters)
    if not isinstance(setting, Mapping):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None, not {setting!r}.")
    weights = _by_class("class_weight", setting, voters.classes, np.ones(len(voters.classes)))
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise ValueError("class_weight must hold finite numbers, none negative and not all zero.")
    return weights


def _balanced(voters: Voters) -> Floats:
    """Raise every class to the weight of the heaviest, unless it has too few rows to bear that.

    A lone row raised so would outvote everything wherever it is a neighbour at all.
    """
    sizes = voters.sizes
    boosts: Floats = voters.masses.max() / np.where(sizes > 0, voters.masses, np.inf)
    return boosts.clip(max=np.where(sizes < _FEW_ROWS, sizes**2, np.inf))


def cost_matrix(setting: Any, classes: Array) -> Floats:
    """cost[true, predicted], or an empty matrix for none. A dict need list only unusual costs."""
    if setting is None:
        return _NO_COST
    count = len(classes)
    if count > _MOST_COSTED_CLASSES:
        raise ValueError(f"cost takes at most {_MOST_COSTED_CLASSES:,} classes; y has {count:,}.")
    if isinstance(setting, Mapping):
        cost = 1 - np.eye(count)
        for true, row in _known("cost", setting, classes):
            if not isinstance(row, Mapping):
                raise ValueError("A dict for cost must have the form {true: {predicted: cost}}.")
            _by_class("cost", row, classes, cost[true])
    else:
        cost = np.array(setting, np.float64, order="C")
    if cost.shape != (count, count) or not np.isfinite(cost).all():
        raise ValueError(
            f"cost must be a {count} by {count} table of finite numbers: a row for each true "
            "class and a column for each predicted one, in sorted order."
        )
    return cost


def _by_class(name: str, values: Mapping[Any, float], classes: Array, out: Floats) -> Floats:
    for place, value in _known(name, values, classes):
        out[place] = value
    return out


def _known(name: str, values: Mapping[Any, Any], classes: Array) -> list[tuple[int, Any]]:
    """The values by class number.

    A fold or a first batch may lack a class that the dict names. As in scikit-learn, that passes
    when the dict covers every class present; otherwise the key is likely misspelt.
    """
    places = {label: place for place, label in enumerate(classes)}
    known = [(places[label], value) for label, value in values.items() if label in places]
    if len(known) < min(len(values), len(places)):
        unknown = next(label for label in values if label not in places)
        shown = ", ".join(map(repr, classes[:10].tolist()))
        raise ValueError(f"{name} names {unknown!r}, which is not among the classes ({shown}).")
    return known
