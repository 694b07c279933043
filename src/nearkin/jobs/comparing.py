"""Timing every search algorithm on a file's rows."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from nearkin.errors import naming_rows
from nearkin.features import Features, FeatureSettings
from nearkin.jobs.labelled import Labelled
from nearkin.jobs.summary import metric_of
from nearkin.metrics import take
from nearkin.plurals import counted
from nearkin.search.comparison import Comparison, compare


@dataclass(frozen=True)
class Race:
    comparison: Comparison
    rows: int
    queries: int
    k: int
    metric: str
    scale: str

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {**fields.pop("comparison"), **fields}


def compare_algorithms(
    rows: Labelled,
    settings: FeatureSettings,
    k: int = 5,
    most_queries: int = 1000,
    n_jobs: int | None = None,
) -> Race:
    """The queries are rows from all over the table, and each looks for its k nearest others."""
    if k >= len(rows):
        raise ValueError(
            f"k is {k:,}, but {rows.file.source} has only {counted(len(rows), 'row')}. Lower --k."
        )
    table = rows.examples(settings, n_jobs=n_jobs).table
    asked = np.linspace(0, len(rows) - 1, min(most_queries, len(rows))).round().astype(np.int64)
    with naming_rows(rows.file.place):
        features, points = Features.fit(table, settings, n_jobs)
        found = compare(
            points, features.metric, take(points, asked), k, exclude=asked, n_jobs=n_jobs
        )
    scale = features.scale if isinstance(features.scale, str | None) else "divisors"
    return Race(found, len(rows), len(asked), k, str(metric_of(features)), scale or "none")
