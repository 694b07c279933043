"""How to vote. All of this can change on a fitted model, since none of it shapes the index."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Floats
from nearkin.kernels.votes import SETTLERS, SIZE
from nearkin.kernels.weights import TIES, WEIGHTINGS

TIE_BREAKS = tuple(str(name) for name in SETTLERS[:SIZE])

type Weighting = str | Callable[[Floats], ArrayLike]
type ClassWeight = str | Mapping[Any, float] | None
type Cost = ArrayLike | Mapping[Any, Mapping[Any, float]] | None


@dataclass(frozen=True)
class VoteSettings:
    """With several outputs, `class_weight` and `cost` may each be a list with one item for each."""

    n_neighbors: int = 5
    weights: Weighting = "uniform"
    ties: str = "share"
    tie_break: str = "lowest"
    class_weight: ClassWeight | Sequence[ClassWeight] = None
    cost: Cost | Sequence[Cost] = None

    def __post_init__(self) -> None:
        check_k(self.n_neighbors)
        if not callable(self.weights):
            _check_choice("weights", self.weights, WEIGHTINGS, ", or a function of the distances")
        _check_choice("ties", self.ties, TIES)
        _check_choice("tie_break", self.tie_break, TIE_BREAKS)
        object.__setattr__(self, "cost", _without_frames(self.cost))


class SettingError(ValueError, TypeError):
    """A setting of the wrong type or value. scikit-learn's is both of these errors too."""


def check_k(n_neighbors: object, rows: float = np.inf) -> None:
    """`rows` is how many training rows each query has to choose from."""
    if not isinstance(n_neighbors, int | np.integer) or n_neighbors < 1:
        raise SettingError(
            f"n_neighbors must be a whole number of at least 1, not {n_neighbors!r}."
        )
    if n_neighbors > rows:
        raise ValueError(
            f"Expected n_neighbors <= n_samples_fit, but n_neighbors = {n_neighbors} and there are "
            f"only n_samples = {rows} training rows to choose from. Lower n_neighbors."
        )


def for_each_output(settings: VoteSettings, outputs: int) -> list[VoteSettings]:
    """The settings of each output, where `class_weight` or `cost` differ among them."""
    if outputs == 1:
        return [settings]
    weights: Any = settings.class_weight
    costs: Any = settings.cost
    if not isinstance(weights, list | tuple):
        weights = [weights] * outputs
    if not isinstance(costs, list | tuple | np.ndarray) or np.ndim(costs[0]) == 1:
        costs = [costs] * outputs
    if not len(weights) == len(costs) == outputs:
        raise ValueError(f"A list for class_weight or cost needs {outputs} items, one per output.")
    pairs = zip(weights, costs, strict=True)
    return [replace(settings, class_weight=weight, cost=cost) for weight, cost in pairs]


def _without_frames(cost: Any) -> Any:
    """A pandas frame of costs goes by its labels, if it has any, and not by their order."""
    if isinstance(cost, list) and cost and hasattr(cost[0], "loc"):
        return [_without_frames(item) for item in cost]
    if hasattr(cost, "loc"):
        unlabelled = list(cost.index) == list(cost.columns) == list(range(len(cost)))
        return cost.to_numpy() if unlabelled else cost.to_dict("index")
    return cost


def _check_choice(name: str, value: Hashable, choices: Sequence[str], other: str = "") -> None:
    if not isinstance(value, str) or value not in choices:
        raise SettingError(f"{name} must be one of {', '.join(choices)}{other}; not {value!r}.")
