"""From rows, labels and partly given settings to a fitted model."""

import functools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin import progress
from nearkin.arrays import Array
from nearkin.features import Table, read_training
from nearkin.features.text import is_prose
from nearkin.model import Model, SearchSettings
from nearkin.selection import candidates
from nearkin.selection.candidates import Space
from nearkin.selection.ensemble import fit_ensemble
from nearkin.selection.fitting import Fitter
from nearkin.selection.scoreboard import Scoreboard
from nearkin.selection.settings import TuningSettings
from nearkin.selection.trials import Trials
from nearkin.selection.validation import Validation, plan_validation, voting
from nearkin.voting import Sweep, Voters, read_voters

#: Test rows are sampled so that a scan for their neighbours would take about this many nanoseconds.
_SCAN_BUDGET = 4e9
_FEWEST_TEST_ROWS, _MOST_TEST_ROWS = 500, 5000
#: A user's own grid has few spaces, and its scores will be compared with other tools'.
_GRID_ALLOWANCE = 10


@dataclass(frozen=True, eq=False)
class Tuned:
    model: Model
    scoreboard: Scoreboard


def tune(
    X: Any,
    y: Any,
    settings: TuningSettings | None = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    always_score: bool = False,
) -> Tuned:
    """Choose what the settings leave open, and fit all rows. X may be a Table.

    Rows of one of the `groups` are held out together. Where there is nothing to choose, nothing
    is scored unless `always_score`.
    """
    settings = settings or TuningSettings()
    random = settings.generator()
    seed = int(random.integers(2**31))
    table = read_training(X, settings.reading(), n_jobs)
    outputs = read_voters(y, sample_weight, len(table))
    search = SearchSettings(settings.algorithm, settings.leaf_size)
    fitter = Fitter(table, outputs, settings, seed, n_jobs)

    scored = always_score or settings.has_grid or not settings.is_complete
    validation = Validation("nothing", [], leaves_one_out=True)
    if scored or settings.ensemble:
        validation = plan_validation(settings.cv, table, outputs[0], groups, random)
        validation = validation.sampled(_most_test_rows(settings, table), random)
    votes = candidates.votes(settings, _rows_in_reach(settings, table, validation, outputs[0]))
    board = Scoreboard(settings, outputs, validation, votes)
    spaces = candidates.spaces(settings, table, len(outputs), board)
    if scored and validation.splits:
        _try_all(
            spaces, fitter, Trials(outputs, validation, votes, search, n_jobs), board, settings
        )
    else:
        board.add(next(spaces), None)

    fit = functools.partial(fitter.fit, board.leader())
    features, points = fit(np.flatnonzero(voting(outputs[0])))
    model = Model.from_parts(features, points, outputs, board.best_vote, search)
    if settings.ensemble:
        model = replace(model, ensemble=fit_ensemble(model, fit, table, validation, seed, n_jobs))
    history = {"learned": learn} if (learn := board.leader().learn) else {}
    return Tuned(replace(model, tuning=board.record(), history=history), board)


def _try_all(
    spaces: Iterator[Space],
    fitter: Fitter,
    trials: Trials,
    board: Scoreboard,
    settings: TuningSettings,
) -> None:
    """A space that these rows do not allow, as cosine does not allow zeros, scores NaN."""
    failures: list[tuple[Space, ValueError]] = []
    with progress.task("Trying distances") as advance:
        for space in spaces:
            sweeps: Sequence[Sweep] | None = None
            try:
                features, points = fitter.plain(space)
                if space.learn:
                    sweeps = trials.learned(features, functools.partial(fitter.fit, space))
                else:
                    sweeps = trials.fixed(features, points)
            except ValueError as error:
                failures.append((space, error))
            board.add(space, sweeps)
            advance(1)
    if len(failures) == len(board.spaces):
        raise failures[0][1]
    if len(board.merits) > 1 and np.isnan(board.merits).all():
        warnings.warn(
            "No candidate could be scored, so the first was taken. Either k is above the number "
            "of rows, or some row has no neighbour with a defined distance and a weight.",
            stacklevel=4,
        )
    for space, failure in failures if settings.has_grid else ():
        warnings.warn(f"{space._asdict()} scores NaN. {failure}", stacklevel=4)


def _rows_in_reach(
    settings: TuningSettings, table: Table, validation: Validation, voters: Voters
) -> int:
    """A graph of precomputed distances lists only so many neighbours of each row."""
    rows, graph = validation.fewest_rows(voters), table.numbers
    if settings.reading().metric == "precomputed" and not isinstance(graph, np.ndarray):
        return min(rows, int(np.diff(graph.indptr).min()) - 1)
    return rows


def _most_test_rows(settings: TuningSettings, table: Table) -> int:
    """By a rough cost of one distance, in nanoseconds."""
    if callable(settings.reading().metric):
        cost = 500.0
    else:
        cells = table.numbers.size / len(table) + 3 * len(table.codes)
        cost = 5 + cells / 10 + sum(map(_text_cost, table.texts))
    most = np.clip(_SCAN_BUDGET / (cost * len(table)), _FEWEST_TEST_ROWS, _MOST_TEST_ROWS)
    return int(most) * (_GRID_ALLOWANCE if settings.has_grid or settings.is_complete else 1)


def _text_cost(texts: Array) -> float:
    """An edit distance grows with the product of the lengths."""
    length = np.mean([len(text) for text in texts[:: 1 + len(texts) // 100]])
    return 20.0 if is_prose(texts) else max(20.0, float(length) ** 2 / 150)
