"""The scores of all candidates so far, and who leads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.model.tuning import TUNED, Tuning
from nearkin.selection.candidates import Space
from nearkin.selection.scores import Truth, score, scoring_name
from nearkin.selection.settings import TuningSettings
from nearkin.selection.validation import Validation, row_weights
from nearkin.voting import Sweep, Voters, VoteSettings

_SMOOTH = "neg_brier_score"
#: A learned distance is harder to explain, so it must cut the Brier loss by this share to win.
_MARGIN = 0.01


class Scoreboard:
    """The candidates are each space with each vote, in that order.

    A candidate's `merit` is its score if the user named one or listed candidates, as in a grid
    search. Otherwise it is the Brier score: accuracy moves in whole rows, so among hundreds of
    candidates its winner is often merely the luckiest.
    """

    def __init__(
        self,
        settings: TuningSettings,
        outputs: Sequence[Voters],
        validation: Validation,
        votes: Sequence[VoteSettings],
    ) -> None:
        self._outputs, self._validation, self._votes = outputs, validation, votes
        self._scoring = scoring_name(settings.scoring or "accuracy")
        self._smooth = not (settings.scoring or settings.has_grid)
        self.spaces: list[Space] = []
        self.split_scores: Floats = np.empty((0, len(validation.spans)))
        self.merits: Floats = np.empty(0)
        self.mistakes = len(validation.test)

    def add(self, space: Space, sweeps: Sequence[Sweep] | None) -> None:
        """`sweeps` has the answers in each output, or is None if the space could not be tried."""
        scores = np.full((len(self._votes), len(self._validation.spans)), np.nan)
        scores = self._scores(self._scoring, sweeps, False) if sweeps else scores
        merits = scores
        if sweeps and self._smooth:
            merits = self._scores(_SMOOTH, sweeps, True) * (1 + _MARGIN * bool(space.learn))
        if sweeps:
            wrong = sweeps[0].winners != self._outputs[0].labels[self._validation.test]
            self.mistakes = min(self.mistakes, int(wrong.sum(axis=1).min()))
        self.spaces.append(space)
        self.split_scores = np.concatenate([self.split_scores, scores])
        self.merits = np.concatenate([self.merits, merits.mean(axis=1)])

    @property
    def ranks(self) -> Ints:
        """From 1. Merits that differ only by rounding are equal, and NaN is last."""
        losses = np.nan_to_num(-self.merits.round(12), nan=np.inf)
        return np.searchsorted(np.sort(losses), losses) + 1

    @property
    def best(self) -> int:
        return int(self.ranks.argmin())

    def leader(self) -> Space:
        return self.spaces[self.best // len(self._votes)]

    @property
    def best_vote(self) -> VoteSettings:
        return self._votes[self.best % len(self._votes)]

    @property
    def params(self) -> list[dict[str, Any]]:
        return [
            {"n_neighbors": vote.n_neighbors, "weights": vote.weights, **space._asdict()}
            for space in self.spaces
            for vote in self._votes
        ]

    def record(self) -> Tuning | None:
        """For the model to keep, if anything was scored."""
        if np.isnan(self.merits).all():
            return None
        params, means = self.params, self.split_scores.mean(axis=1)
        columns: Any = {name: [_printable(one[name]) for one in params] for name in TUNED}
        criterion = _SMOOTH if self._smooth else self._scoring
        return Tuning(columns, means, self.best, self._scoring, criterion, self._validation.name)

    def _scores(self, name: str, sweeps: Sequence[Sweep], by_class: bool) -> Floats:
        """(votes, splits), averaged over the outputs. `by_class` brings in `class_weight`."""
        test, vote = self._validation.test, self._votes[0] if by_class else None
        scores = np.zeros((len(self._votes), len(self._validation.spans)))
        every = zip(self._outputs, row_weights(self._outputs, vote), sweeps, strict=True)
        for voters, weights, sweep in every:
            for split, span in enumerate(self._validation.spans):
                truth = Truth(voters.labels[test[span]], weights[test[span]], len(voters.classes))
                scores[:, split] += score(name, Sweep._make(part[:, span] for part in sweep), truth)
        return scores / len(sweeps)


def _printable(value: object) -> int | str:
    if isinstance(value, int | np.integer):
        return int(value)
    if callable(value):
        return getattr(value, "__name__", "function")
    return value if isinstance(value, str) else "none" if value is None else "divisors"
