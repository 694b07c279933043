"""From labelled rows to a model that remembers where it came from."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nearkin.arrays import Ints
from nearkin.errors import naming_rows
from nearkin.jobs.labelled import Labelled
from nearkin.model import Model
from nearkin.model.tuning import TUNED
from nearkin.plurals import counted
from nearkin.selection import Folds, TuningSettings
from nearkin.selection.condensing import Condenser, condense_model
from nearkin.selection.evaluation import Examples
from nearkin.uncertainty import calibrate, hold_out


@dataclass(frozen=True)
class Recipe:
    """All that is done to make a model, so that an evaluation can do it again in each fold."""

    settings: TuningSettings = field(default_factory=TuningSettings)
    calibration_share: float | None = None
    """This share of the rows is withheld, to calibrate sets of labels on."""
    n_jobs: int | None = None
    condenser: Condenser | None = None

    def __post_init__(self) -> None:
        ks = self.settings.given("n_neighbors") or [1]
        if self.condenser and self.condenser.serves_one_neighbor and ks != [1]:
            raise ValueError(
                f"The rows that {self.condenser.method} keeps suit only k = 1. Leave --k out, or "
                "condense by wilson."
            )

    def __call__(self, examples: Examples) -> Model:
        if self.calibration_share is None:
            return self._tuned(examples)
        used, withheld = map(examples.take, self._withholding(examples, self.calibration_share))
        model = self._tuned(used)
        with withheld.renumbering():
            return calibrate(model, withheld.table, withheld.y, self.n_jobs)

    @property
    def withholds_rows(self) -> bool:
        return self.calibration_share is not None or self.condenser is not None

    def _tuned(self, examples: Examples) -> Model:
        least = min(self.settings.given("n_neighbors") or [1])
        if least > len(examples):
            raise ValueError(
                f"k is {least:,}, but there are only {counted(len(examples), 'row')} to learn "
                "from. Lower --k, or leave it out to have it chosen."
            )
        model = examples.tuned(self.settings, self.n_jobs)
        return condense_model(model, self.condenser, self.n_jobs)[0] if self.condenser else model

    def _withholding(self, examples: Examples, share: float) -> tuple[Ints, Ints]:
        """The rows withheld stand for new ones, so they are the latest, or whole groups."""
        random, cv = self.settings.generator(), self.settings.cv
        used, withheld = hold_out(len(examples), share, int(random.integers(2**32)))
        if isinstance(cv, Folds) and cv.ordered:
            return np.arange(len(used)), np.arange(len(used), len(examples))
        if examples.groups is not None:
            order = random.permutation(examples.groups.max() + 1)[examples.groups]
            is_used = order <= np.sort(order)[len(used) - 1]
            if is_used.all():
                raise ValueError("There are too few groups to withhold one for --calibrate.")
            return np.flatnonzero(is_used), np.flatnonzero(~is_used)
        return used, withheld


def train(rows: Labelled, recipe: Recipe | None = None) -> Model:
    """Choose whatever the recipe leaves open, and fit."""
    recipe = recipe or Recipe()
    examples = rows.examples(recipe.settings.reading(), recipe.withholds_rows, recipe.n_jobs)
    with naming_rows(rows.file.place):
        return with_history(recipe(examples), rows, recipe.settings)


def with_history(model: Model, rows: Labelled, settings: TuningSettings) -> Model:
    """The model, with what it takes to read later files as this one was read."""
    history: dict[str, Any] = {
        **model.history,
        "source": rows.file.source,
        "label": rows.label,
        "columns": rows.file.frame.columns,
        "notes": list(rows.file.notes),
        "chosen": [name for name in TUNED if len(settings.given(name) or ()) != 1],
    }
    if "%" in (rows.options.date_format or ""):
        history["date_format"] = rows.options.date_format
    return replace(model, history=history)
