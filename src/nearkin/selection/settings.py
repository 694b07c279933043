"""What the user says about a model, with some of it left open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from nearkin.features import FeatureSettings
from nearkin.features.settings import Roles, Scale
from nearkin.metrics import METRIC_NAMES
from nearkin.model.tuning import TUNED
from nearkin.selection.learning import LEARNERS
from nearkin.selection.scores import scoring_name
from nearkin.voting import ClassWeight, Cost, VoteSettings, Weighting

type Distance = str | Callable[..., float]


@dataclass(frozen=True)
class TuningSettings:
    """The parameters of `KNeighborsClassifierCV`.

    Each of the first five is one value, a list to choose from, or "auto" for the tuner's own list.
    """

    n_neighbors: int | Sequence[int] | str | None = "auto"
    weights: Weighting | Sequence[Weighting] | None = "auto"
    metric: Distance | Sequence[Distance] | None = "auto"
    scale: Scale | Sequence[Scale] = "auto"
    learn: str | Sequence[str | None] | None = "auto"
    p: float = 2
    metric_params: Mapping[str, Any] | None = None
    encoding: str = "onehot"
    roles: Roles | None = None
    ties: str = "share"
    tie_break: str = "shrink"
    class_weight: ClassWeight | Sequence[ClassWeight] = None
    cost: Cost | Sequence[Cost] = None
    algorithm: str = "auto"
    leaf_size: int = 30
    ensemble: str | None = None
    cv: Any = None
    scoring: str | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None

    def __post_init__(self) -> None:
        for name in TUNED:
            if self.given(name) == []:
                raise ValueError(f"{name} is an empty list. Give a value, or leave it out.")
        if unknown := [one for one in self.given("learn") or () if one not in (None, *LEARNERS)]:
            raise ValueError(
                f"learn must be auto, None, {', '.join(LEARNERS)}; not {unknown[0]!r}."
            )
        # A misspelt name must not pass for a candidate that merely scores NaN.
        for scale in self.given("scale") or ():
            self.features("auto", scale)
        for metric in self.given("metric") or ():
            if not (callable(metric) or metric in (*METRIC_NAMES, "gower")):
                raise ValueError(
                    f"Unknown metric {metric!r}. Use gower, {', '.join(METRIC_NAMES)}."
                )
        if self.ensemble not in (None, "mlp"):
            raise ValueError(f"ensemble must be 'mlp' or None, not {self.ensemble!r}.")
        if self.scoring is not None:
            scoring_name(self.scoring)

    def given(self, name: str) -> list[Any] | None:
        """The user's values for one of the tuned settings, or None if it is left open."""
        value = getattr(self, name)
        if isinstance(value, str):
            return None if value == "auto" else [value]
        if value is None:
            return [None] if name in ("scale", "learn") else None
        if not np.iterable(value):
            return [value]
        values = value.tolist() if isinstance(value, np.ndarray) else list(value)
        divisors = name == "scale" and values and all(isinstance(one, Real) for one in values)
        return [value] if divisors else values

    @property
    def is_complete(self) -> bool:
        """Whether k, weights, metric and scale have one value each, so that none is chosen."""
        return all(len(self.given(name) or ()) == 1 for name in TUNED if name != "learn")

    @property
    def has_grid(self) -> bool:
        """Whether the user has listed values to choose from."""
        return any(len(self.given(name) or ()) > 1 for name in TUNED)

    def features(self, metric: Distance, scale: Scale) -> FeatureSettings:
        return FeatureSettings(
            metric, self.p, self.metric_params, scale, self.encoding, self.roles, detect_ids=True
        )

    def reading(self) -> FeatureSettings:
        """The settings by which the input is read, once for all candidates."""
        metrics = self.given("metric") or ["auto"]
        return self.features(max(metrics, key=callable), "auto")

    def vote(self, n_neighbors: int, weights: Weighting) -> VoteSettings:
        return VoteSettings(
            n_neighbors, weights, self.ties, self.tie_break, self.class_weight, self.cost
        )

    def generator(self) -> np.random.Generator:
        """With no `random_state`, the same one each time."""
        return np.random.default_rng(self.random_state or 0)
