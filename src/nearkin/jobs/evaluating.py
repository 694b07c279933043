"""Evaluating a recipe on a file: by holding some of its rows out, or on a second file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nearkin.errors import naming_rows
from nearkin.features import Role
from nearkin.files import ReadOptions, Table, describe_source
from nearkin.files.sources import Source
from nearkin.jobs.labelled import Labelled
from nearkin.jobs.labels import as_classes, with_labels
from nearkin.jobs.queries import Queries
from nearkin.jobs.summary import settings_of
from nearkin.jobs.training import Recipe, with_history
from nearkin.model import Model
from nearkin.plurals import counted
from nearkin.present import explain
from nearkin.selection import Folds
from nearkin.selection.evaluation import (
    Evaluation,
    Examples,
    Holdout,
    LeaveOneOut,
    Round,
    inner_settings,
    play_rounds,
    score_rounds,
)
from nearkin.uncertainty.impartial import are_training_rows
from nearkin.voting.labels import encode_labels

_MOST_CLASSES_IN_A_MATRIX = 1000
_ROWS_TO_LOOK_AT = 1000  # for copies of training rows


@dataclass(frozen=True, eq=False)
class Appraisal:
    """An evaluation in the terms of the file that held the test rows."""

    evaluation: Evaluation
    method: str
    ids: pl.Series
    """Of each test row: its ID, or else its place in the file from 0."""
    file: Table
    settings: list[dict[str, Any]]
    """Of each round's model."""
    explanations: pl.DataFrame | None
    remarks: list[str]

    def wrong_rows(self) -> pl.DataFrame:
        found = self.evaluation
        wrong, classes = found.wrong, pl.Series(found.classes.tolist())
        return pl.DataFrame(
            {
                "id": self.ids.gather(found.rows[wrong]),
                "file_row": self.file.rows.gather(found.rows[wrong]),
                "label": classes.gather(found.truth[wrong]),
                "prediction": classes.gather(found.predicted[wrong]),
                "confidence": found.confidence[wrong],
            }
        )

    def to_dict(self) -> dict[str, Any]:
        found = self.evaluation
        has_matrix = len(found.classes) <= _MOST_CLASSES_IN_A_MATRIX
        return {
            "correct": found.correct,
            "total": found.total,
            "accuracy": found.accuracy,
            "interval": found.interval,
            "balanced_accuracy": found.balanced_accuracy,
            "baseline": found.baseline,
            "baseline_class": found.classes.item(found.majority),
            "method": self.method,
            "classes": found.classes.tolist(),
            "per_class": [score._asdict() for score in found.per_class],
            "confusion": found.confusion.tolist() if has_matrix else None,
            "nearest_error": found.nearest_error,
            "bayes_error": found.bayes_error,
            "accuracy_by": found.choices,
            "accuracy_by_total": found.choice_rows,
            "settings": self.settings,
            "wrong": self.wrong_rows().to_dicts(),
        }


@dataclass(eq=False)
class _Witness:
    """Keeps what is wanted of each round, so that its model need not be kept."""

    explains: bool
    n_jobs: int | None
    tries_choices: bool = True
    settings: list[dict[str, Any]] = field(default_factory=list)
    frames: list[pl.DataFrame] = field(default_factory=list)

    def watch(self, rounds: Iterable[Round], ids: pl.Series) -> Iterator[Round]:
        for round_ in rounds:
            yield round_
            model, _, test = round_
            self.settings.append(settings_of(model))
            if self.explains:
                queries = None if round_.leaves_one_out else test.table
                names = ids.gather(test.places).to_numpy()
                found = explain(model, queries, test.y, ids=names, n_jobs=self.n_jobs)
                self.frames.append(found.to_frame("query").with_columns(query=test.places))

    def appraisal(
        self, rounds: Iterable[Round], method: str, ids: pl.Series, file: Table
    ) -> Appraisal:
        with naming_rows(file.place):
            evaluation = score_rounds(
                self.watch(rounds, ids), self.n_jobs, tries_choices=self.tries_choices
            )
        explanations = None
        if self.explains:
            joined = pl.concat(self.frames, how="vertical_relaxed")
            explanations = joined.sort("query", maintain_order=True).drop("query")
        return Appraisal(evaluation, method, ids, file, self.settings, explanations, [])


def evaluate_held_out(
    rows: Labelled,
    recipe: Recipe,
    holdout: Holdout,
    *,
    explains: bool = False,
    tries_choices: bool = True,
) -> Appraisal:
    """The whole recipe runs anew in each fold. With `explains`, every answer is explained."""
    if isinstance(holdout, LeaveOneOut) and recipe.withholds_rows:
        raise ValueError("Leave-one-out needs a model of all the rows. Use folds.")
    recipe = replace(recipe, settings=inner_settings(recipe.settings, holdout))
    examples = rows.examples(recipe.settings.reading(), True, recipe.n_jobs)
    rounds = play_rounds(examples, holdout, recipe.settings, recipe)
    ids = examples.table.frame[:, examples.table.schema.places(Role.ID)[0]]
    witness = _Witness(explains, recipe.n_jobs, tries_choices)
    found = witness.appraisal(rounds, str(holdout), ids, rows.file)
    if isinstance(holdout, Folds):  # a table of few rows or groups gets fewer than were asked for
        dealt = replace(holdout, count=max(2, len(found.settings) // holdout.repeats))
        return replace(found, method=f"{dealt}{', by group' * (rows.groups is not None)}")
    return found


def evaluate_on_file(
    rows: Labelled, recipe: Recipe, test: Source, *, explains: bool = False
) -> Appraisal:
    """Train on all of `rows`. A test file of the same kind is read with the same options."""
    examples = rows.examples(recipe.settings.reading(), recipe.withholds_rows, recipe.n_jobs)
    with naming_rows(rows.file.place):
        model = with_history(recipe(examples), rows, recipe.settings)
    queries = Queries(model, test, rows.options if _is_alike(test, rows) else ReadOptions())
    batch = queries.whole()
    if batch.labels is None:
        raise ValueError(f"{batch.file.source} has no column {rows.label!r} to check answers by.")
    file = with_labels(replace(batch.file, notes=()), batch.labels.name)
    kept = batch.file.rows.search_sorted(file.rows).to_numpy().astype(np.int64)
    labels = _like_training(file, batch.labels.gather(kept), model)
    tested = Examples(batch.table.take(kept), encode_labels(labels))
    ids = pl.Series("row", kept) if batch.ids is None else batch.ids.gather(kept)
    witness = _Witness(explains, recipe.n_jobs)
    found = witness.appraisal(
        [Round(model, examples, tested)], f"tested on {file.source}", ids, file
    )
    notes = [*file.notes, *_doubts(model, tested, labels, recipe.n_jobs)]
    return replace(found, remarks=[*queries.remarks, *(f"{file.source}: {n}" for n in notes)])


def _doubts(model: Model, tested: Examples, labels: pl.Series, n_jobs: int | None) -> Iterator[str]:
    """What makes a test file's score too low or too high."""
    if len(strange := labels.filter(~labels.is_in(model.classes.tolist()))):
        rows = counted(len(strange), "row")
        yield f"counted as wrong {rows} with a label that training lacks, such as {strange[0]!r}"
    sample = tested.table.take(np.arange(0, len(labels), 1 + len(labels) // _ROWS_TO_LOOK_AT))
    if are_training_rows(model, model.answers(sample, n_jobs=n_jobs)[0].nearest):
        yield "many rows are copies of training rows, so expect less on new ones"


def _is_alike(test: Source, rows: Labelled) -> bool:
    """False where the options name a sheet or a table, which a file of another kind has not."""
    options = rows.options
    kinds = {Path(name).suffix.lower() for name in (describe_source(test), rows.file.source)}
    return len(kinds) == 1 or not (options.sheet or options.table or options.query)


def _like_training(file: Table, labels: pl.Series, model: Model) -> pl.Series:
    if model.classes.dtype.kind != "i":
        return labels
    classes = as_classes(labels)
    if classes.dtype == pl.String:
        odd = labels.ne_missing(labels.cast(pl.Int64, strict=False).cast(pl.String)).arg_true()[0]
        raise ValueError(
            f"{file.place(odd)}, column {labels.name!r}: the label {labels[odd]!r} is unlike those "
            f"of training, such as {model.classes[0]}. Spell them alike in both files."
        )
    return classes
