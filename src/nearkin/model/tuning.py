"""What a model remembers of how its settings were chosen."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import Floats

TUNED = ("n_neighbors", "weights", "metric", "scale", "learn")


@dataclass(frozen=True, eq=False)
class Tuning:
    """Every candidate and its score.

    The winner was picked for its score, which therefore overstates how it will do on new rows.
    """

    candidates: dict[str, list[int] | list[str]]  # for each name in TUNED, a column fit to print
    scores: Floats  # higher is better; NaN where a candidate could not be scored
    best: int
    scoring: str  # what `scores` holds
    criterion: str  # the score that picked the winner
    validation: str  # in words, such as "leave-one-out"

    @property
    def chosen(self) -> dict[str, int | str]:
        return {name: column[self.best] for name, column in self.candidates.items()}

    def by(self, setting: str) -> dict[int | str, float]:
        """The best score that each value of one setting reached, whatever the others were."""
        best: dict[int | str, float] = {}
        values = self.candidates[setting]
        for place in np.flatnonzero(~np.isnan(self.scores)):
            best[values[place]] = max(best.get(values[place], -np.inf), float(self.scores[place]))
        return best

    def along(self, setting: str) -> dict[int | str, float]:
        """The score of each value of one setting, with the others as in the winner."""
        alike = ~np.isnan(self.scores)
        for name, column in self.candidates.items():
            if name != setting:
                alike &= np.array(column) == column[self.best]
        return {self.candidates[setting][at]: float(self.scores[at]) for at in alike.nonzero()[0]}
