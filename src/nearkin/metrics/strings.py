"""Edit distances between strings."""

import numpy as np

from nearkin.arrays import aligned, frozen
from nearkin.kernels.edits import EditRuler, Patterns, Texts, number_letters
from nearkin.metrics.base import Metric
from nearkin.metrics.points import Points, Strings

# Two strings of this length take about a second to compare.
LONGEST_STRING = 200_000


class Levenshtein(Metric):
    """The fewest code points to insert, delete or replace; normalized, over the longer length."""

    usual_ties = 400

    def __init__(self, name: str) -> None:
        self.name, self.normalized = name, name == "normalized_levenshtein"
        # Normalized, "ab" and "ba" are 1 apart, yet each is 1/3 from "aba".
        self.triangle = not self.normalized

    def check(self, points: Points) -> None:
        if not isinstance(points, Strings):
            raise ValueError(f"metric {self.name!r} compares strings; give X as a list of strings")
        if len(points.letters) > LONGEST_STRING and longest(points) > LONGEST_STRING:
            raise ValueError(
                f"row {np.diff(points.starts).argmax()} has {longest(points):,} characters, but "
                f"metric {self.name!r} takes at most {LONGEST_STRING:,}; shorten it"
            )

    def ruler(self, queries: Strings, rows: Strings) -> EditRuler:
        patterns = blank_patterns(queries, longest(queries), np.int64, lanes=1)
        nothing_loaded = np.full(1, -1, np.int64)
        return EditRuler(
            as_texts(queries), as_texts(rows), self.normalized, patterns, nothing_loaded
        )

    def cost(self, rows: Strings) -> float:
        length = len(rows.letters) / max(1, len(rows))
        return 12 + 2.5 * length * (1 + length // 64)


def longest(strings: Strings) -> int:
    return int((strings.starts[1:] - strings.starts[:-1]).max(initial=0))


def as_texts(strings: Strings) -> Texts:
    return Texts(frozen(strings.letters), frozen(strings.starts))


def blank_patterns(queries: Strings, length: int, word: type[np.integer], lanes: int) -> Patterns:
    """Room for patterns up to `length`. Only letters that occur in a query can ever match."""
    slots = np.zeros(int(queries.letters.max(initial=0)) + 2, np.uint32)
    used = number_letters(frozen(queries.letters), slots)
    # An odd number of words keeps the letters' masks from sharing a set of the cache.
    words = (length // (8 * word().itemsize) + 1) | 1
    shapes = (used, words, lanes), (words, lanes), (words, 2, lanes)
    return Patterns(slots, *(aligned(shape, word, zeroed=True) for shape in shapes))
