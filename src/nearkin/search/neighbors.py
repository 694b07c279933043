"""The one value that every search returns and every vote consumes."""

from typing import NamedTuple

from nearkin.arrays import Floats, Ints


class Neighbors(NamedTuple):
    """For each query a run of entries, in order of (distance, row number).

    Query q owns entries `starts[q]:starts[q + 1]`. An entry stands for `counts` interchangeable
    training rows, of which `rows` names one; so a million copies of a row are one entry.
    """

    starts: Ints  # (queries + 1,)
    distances: Floats  # (entries,)
    rows: Ints  # (entries,)
    counts: Ints  # (entries,)

    @property
    def queries(self) -> int:
        return len(self.starts) - 1
