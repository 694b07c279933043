"""The points of one table in any space, with what spaces have in common computed once."""

from collections.abc import Sequence

from nearkin.arrays import Ints
from nearkin.features import Features, Table
from nearkin.features.fitted import dense_part
from nearkin.metrics import Points
from nearkin.selection.candidates import Space
from nearkin.selection.learning import Learner
from nearkin.selection.settings import TuningSettings
from nearkin.voting import Voters


class Fitter:
    """Remembers the latest metric and scale only, since each takes a copy of the table."""

    def __init__(
        self,
        table: Table,
        outputs: Sequence[Voters],
        settings: TuningSettings,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self._table, self._outputs, self._settings = table, outputs, settings
        self._seed, self._n_jobs = seed, n_jobs
        self._latest: tuple[Space, Features, Points] | None = None
        self._learners: dict[bytes, Learner] = {}

    def plain(self, space: Space) -> tuple[Features, Points]:
        """With nothing learned from the labels."""
        latest = self._latest
        if not (latest and latest[0].metric is space.metric and latest[0].scale is space.scale):
            settings = self._settings.features(space.metric, space.scale)
            latest = space, *Features.fit(self._table, settings, self._n_jobs)
            latest[1].metric.check(latest[2])  # on all rows, so that an error names the right one
            self._latest, self._learners = latest, {}
        return latest[1:]

    def fit(self, space: Space, rows: Ints) -> tuple[Features, Points]:
        """The points of all rows, having seen the labels of `rows` alone."""
        features, points = self.plain(space)
        if space.learn is None:
            return features, points
        if len(self._outputs) > 1 or features.dense(points) is None:
            raise ValueError(
                f"learn={space.learn!r} needs dense columns of numbers or categories, and one "
                "column of labels. Use learn=None."
            )
        if (key := rows.tobytes()) not in self._learners:
            vectors, labels = dense_part(features.encoder, points), self._outputs[0].labels
            codes = [self._table.codes[slot] for slot in features.encoder.uncoded]
            self._learners[key] = Learner(vectors, codes, labels, rows, self._seed, self._n_jobs)
        return self._learners[key].apply(space.learn, features, points)
