"""The whole job on a bundled table. Each step is worked out when it is first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from nearkin import datasets
from nearkin.jobs.evaluating import Appraisal, evaluate_held_out
from nearkin.jobs.explaining import explain
from nearkin.jobs.labelled import Columns, Labelled, read_labelled
from nearkin.jobs.predictions import Wanted, predict
from nearkin.jobs.queries import Queries
from nearkin.jobs.summary import describe
from nearkin.jobs.training import Recipe, train
from nearkin.model import Model
from nearkin.present import Explanation
from nearkin.selection import Folds, TuningSettings

# Invented rows, each near a border between classes, where the neighbours are worth seeing.
_NEW_ROWS = {
    "penguins": "Dream,43.5,18.1,192,3600,female,2009",
    "iris": "7,3,4.8,1.5",
    "glass": "1.5175,13.2,3.5,1.3,72.7,0.57,8.4,0,0",
    "points": "0.35,0.38",
}
# Every algorithm gives the same answers, and on so few rows a tree is only more to compile.
_RECIPE = Recipe(TuningSettings(algorithm="brute"))


@dataclass(frozen=True, eq=False)
class Tour:
    name: str

    def __post_init__(self) -> None:
        datasets.path_of(self.name)

    @property
    def row(self) -> str:
        """The row to classify, as typed after --row."""
        return _NEW_ROWS[self.name]

    @cached_property
    def model(self) -> Model:
        return train(self._rows, _RECIPE)

    @cached_property
    def appraisal(self) -> Appraisal:
        return evaluate_held_out(self._rows, _RECIPE, Folds(), tries_choices=False)

    @cached_property
    def prediction(self) -> pl.DataFrame:
        return next(predict(Queries(self.model, typed=[self.row]), Wanted(proba=True)))

    @cached_property
    def explanation(self) -> Explanation:
        return next(explain(Queries(self.model, typed=[self.row])))[0]

    def to_dict(self) -> dict[str, Any]:
        return {
            "train": describe(self.model),
            "evaluate": self.appraisal.to_dict(),
            "predict": self.prediction.to_dicts(),
            "explain": [self.explanation.to_dict()],
        }

    @cached_property
    def _rows(self) -> Labelled:
        """By its path, since a file in the current folder may have the table's name."""
        label = datasets.LABEL_COLUMNS[self.name]
        rows = read_labelled(datasets.path_of(self.name), Columns(label=label))
        return replace(rows, file=replace(rows.file, source=self.name))
