"""What the user may choose about the way from a table to points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nearkin.arrays import Array
from nearkin.metrics.catalog import MINKOWSKI_NAMES

SCALES = ("standard", "minmax", "robust", "quantile")
ENCODINGS = ("onehot", "effect", "autoencoder")
#: Those that take their parameters from the training rows, unless the user gives them.
LEARNING_METRICS = ("seuclidean", "mahalanobis", "rbf")

type Scale = str | Sequence[float] | Array | None
#: A column's name or place -> the name of a role, or the levels of an ordered category, in order.
type Roles = Mapping[str, str | Sequence[object]] | Mapping[int, str | Sequence[object]]

_SHIFT_BLIND = frozenset(
    {"auto", "gower", "nan_euclidean", "sqeuclidean", *LEARNING_METRICS, *MINKOWSKI_NAMES}
)


@dataclass(frozen=True)
class FeatureSettings:
    """The distance, and how columns are read, scaled and coded for it."""

    metric: str | Callable[..., float] | None = "minkowski"
    p: float = 2
    metric_params: Mapping[str, Any] | None = None
    scale: Scale = "auto"
    encoding: str = "onehot"
    roles: Roles | None = None
    detect_ids: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.scale, str) and self.scale not in ("auto", *SCALES):
            raise ValueError(
                f"scale must be auto, None, {', '.join(SCALES)} or a divisor for each column, "
                f"not {self.scale!r}"
            )
        if self.encoding not in ENCODINGS:
            raise ValueError(
                f"encoding must be one of {', '.join(ENCODINGS)}, not {self.encoding!r}"
            )

    @property
    def metric_is_open(self) -> bool:
        """Whether the data decides the metric: Euclidean for numbers, something else for text."""
        return self.metric in (None, "auto") or (self.metric == "minkowski" and self.p == 2)

    @property
    def ignores_shifts(self) -> bool:
        """Whether adding a constant to a column leaves every distance as it was."""
        return self.metric is None or (isinstance(self.metric, str) and self.metric in _SHIFT_BLIND)

    @property
    def fills_blanks(self) -> bool:
        """False for the metrics that have their own rule for NaN, or where a guess has no sense."""
        own_rule = self.metric in ("nan_euclidean", "precomputed", "haversine")
        return not (own_rule or callable(self.metric))
