"""Which index to use."""

from typing import NamedTuple

from nearkin.metrics import Metric, Points
from nearkin.search.index import Index, Scan

ALGORITHMS = ("auto", "brute", "kd_tree", "ball_tree", "cover_tree")


class Plan(NamedTuple):
    index: Index
    reason: str


def check_algorithm(algorithm: str, metric: Metric) -> None:
    if algorithm not in ALGORITHMS:
        raise ValueError(f"unknown algorithm {algorithm!r}; choose from {', '.join(ALGORITHMS)}")


class Planner:
    def __init__(self, points: Points, metric: Metric, algorithm: str) -> None:
        self._plan = Plan(Scan(points, metric), "a scan needs no index")

    def plan(self, queries: int, k: int, n_jobs: int | None) -> Plan:
        return self._plan
