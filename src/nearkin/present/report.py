"""One HTML file that shows a model whole: explanations, every picture, and doubtful labels.

The page holds its own copy of Plotly and asks the network for nothing. It is meant to be mailed,
so it is drawn again with fewer rows in the rare case that long texts make it too large.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from nearkin import progress
from nearkin.errors import RowError
from nearkin.files.atomic import atomic_output, check_output
from nearkin.files.sources import Source
from nearkin.model import Model
from nearkin.present import plots
from nearkin.present.case import id_name, read_truth
from nearkin.present.explanations import Explanations, explain
from nearkin.present.html import Card, template
from nearkin.present.originals import cells_of, column_names, used_columns
from nearkin.present.plots.axes import Columns, choose_axes, has_just
from nearkin.present.plots.scene import MOST_ROWS, sample_rows
from nearkin.present.plots.style import Fitted, model_of
from nearkin.present.trial import Trial
from nearkin.present.wording import FAR_OUT
from nearkin.selection.condensing import Condenser, Space
from nearkin.uncertainty import suspects
from nearkin.uncertainty.impartial import are_training_rows
from nearkin.voting.labels import as_objects

MOST_BYTES = 10_000_000
_MOST_QUERIES, _MOST_CARDS, _MARKED, _MOST_SUSPECTS, _SUSPECT_COLUMNS = 20_000, 20, 3, 10, 6


class Picture(NamedTuple):
    name: str
    figure: dict[str, Any] | None
    excuse: str = ""  # why there is no figure


class Doubts(NamedTuple):
    """The table of labels to check."""

    id_name: str
    names: list[str]  # of the columns that are shown
    rows: list[tuple[Any, ...]]  # ID, label, suggested label, their two shares, and the cells


def write_report(
    model: Fitted,
    target: Source,
    X: Any = None,
    truth: Any = None,
    *,
    columns: Columns | None = None,
    title: str | None = None,
    inputs: Iterable[Source] = (),
) -> None:
    """Write the page, whole or not at all, and never over one of `inputs`.

    The rows of `X` are explained and marked, and with their labels, `truth`, fill the confusion
    matrix. `columns` are the two or three to plot; by default those that best part the classes.
    """
    model, inputs = model_of(model), list(inputs)
    check_output(target, inputs)
    if columns is not None:
        choose_axes(model, columns, 3 if len(columns) == 3 else 2)
    report = _Report(model, *_explained(model, X, truth), columns, title or _title(model))
    detail = 1.0
    while len(page := report.render(detail)) > MOST_BYTES and detail * MOST_ROWS > 10:
        detail /= 3
    with atomic_output(target, inputs) as file:
        file.write(page)


def _title(model: Model) -> str:
    label, source = model.history.get("label"), model.history.get("source")
    return f"Predicting {label} from {source}" if label and source else "nearkin report"


def _explained(model: Model, X: Any, truth: Any) -> tuple[Explanations | None, int]:
    """The explanations of X or of a sample of it, and how many rows it has."""
    if X is None:
        return None, 0
    table = model.features.read(X)
    rows = np.sort(np.random.default_rng(0).permutation(len(table))[:_MOST_QUERIES])
    labels = None if truth is None else read_truth(truth, model, 0, len(table))
    ids = rows if table.ids is None else table.ids[rows]
    try:
        case = explain(model, table.take(rows), ids=ids).case
    except RowError as error:
        raise RowError.of(rows[error.row], error.problem) from error
    return Explanations(replace(case, truth=None if labels is None else labels[rows])), len(table)


@dataclass(frozen=True)
class _Report:
    model: Model
    explanations: Explanations | None
    queries: int
    columns: Columns | None
    title: str

    def render(self, detail: float) -> bytes:
        """`detail` scales the number of rows that are drawn and explained."""
        from plotly.offline import get_plotlyjs

        shown = self._worth_showing(max(1, round(detail * _MOST_CARDS)))
        sections = {
            "Where the rows lie": _drawn(self._maps(shown, round(detail * MOST_ROWS))),
            "How the model does": self._judgements,
        }
        page = template("report.html").render(
            report=self,
            model=self.model,
            cards=[] if shown is None else list(map(Card.of, shown)),
            sections=sections,
            plotly=get_plotlyjs(),
        )
        return page.encode()

    @cached_property
    def trial(self) -> Trial:
        return Trial.of(self.model)

    @property
    def is_condensed(self) -> bool:
        return "condensed" in self.model.history

    @property
    def knows_truth(self) -> bool:
        return self.explanations is not None and bool(self.explanations.case.is_labelled.any())

    @cached_property
    def doubts(self) -> Doubts:
        features = self.model.features
        found = suspects(self.model, _MOST_SUSPECTS, judges=self.trial.judges)
        originals = features.originals[found.rows]
        places = used_columns(features, originals)[:_SUSPECT_COLUMNS]
        ids = found.rows if found.ids is None else found.ids
        fields = ids, found.labels, found.suggested, found.support, found.confidence
        rows = zip(*map(as_objects, fields), cells_of(features, originals, places), strict=True)
        return Doubts(id_name(self.model), column_names(features, places), list(rows))

    def _worth_showing(self, most: int) -> Explanations | None:
        """All in order if they are few; otherwise the wrong, the far out and the unsure first."""
        found = self.explanations
        if found is None or len(found) <= most:
            return found
        right = ~found.case.is_wrong
        return found[np.lexsort((found.confidence, found.novelty <= FAR_OUT, right))[:most]]

    def _maps(self, shown: Explanations | None, rows: int) -> dict[str, Callable[[], Any]]:
        model, marked = self.model, None if shown is None else shown[:_MARKED]
        chosen = self.columns or plots.telling_columns(model, 2)
        plane = chosen[:2] if len(chosen) > 1 else None
        scatter = partial(plots.scatter, model, marked, max_rows=rows)
        has_plane = has_just(model, 2)
        maps: dict[str, Callable[[], Any]] = {}
        if plane and not has_plane:
            maps["Scatter plot"] = partial(scatter, plane)
        maps["Projection"] = partial(scatter, plane if has_plane else None)
        maps["Decision regions"] = partial(plots.regions, model, marked, plane, max_rows=rows)
        if not has_plane:
            maps["3-D plot"] = partial(scatter, chosen if len(chosen) == 3 else None, dimensions=3)
        if not self.is_condensed:
            maps["Condensing"] = partial(self._condensing, plane, rows)
        return maps

    def _condensing(self, plane: Columns | None, most: int) -> Any:
        """What Hart's rule keeps of the rows that the pictures show."""
        model = self.model
        rows = sample_rows(model, min(most, len(self.trial.truth)))
        space = Space.of(model.rows.points, model.features.metric, model.outputs, None)
        weights = np.zeros(len(model))
        weights[rows] = space.weights[rows]
        kept = Condenser("hart")(replace(space, weights=weights)).kept
        return plots.condensed(model, kept, plane, among=rows)

    @cached_property
    def _judgements(self) -> list[Picture]:
        painters: dict[str, Callable[[], Any]] = {"Confusion matrix": self._confusion}
        if self.model.features.n_compared > 1:
            painters["Column weights"] = partial(plots.column_weights, self.model)
        painters["Score against k"] = partial(plots.score_by_k, self.model)
        return _drawn(painters)

    def _confusion(self) -> Any:
        model, found = self.model, self.explanations
        case, note = found and found[found.case.is_labelled].case, ""
        if case and case.truth is not None and len(case) > 1:
            if not are_training_rows(model, case.findings.nearest):
                some = f"{len(case):,} of " * (len(case) < self.queries)
                note = f"On {some}the {self.queries:,} given rows."
                return plots.confusion(case.truth.tolist(), case.predictions.tolist(), note=note)
            note = "The given rows are mostly training rows, which would find themselves. "
        (winners,) = self.trial.winners([model.votes[0].settings])
        truth, answers = model.classes[self.trial.truth], model.classes[winners]
        note += f"By {self.trial.description}."
        if model.ensemble:
            note += " The neighbours vote without the network."
        if model.tuning:
            note += " The model was tuned on these rows, so expect somewhat less on new ones."
        return plots.confusion(truth, answers, note=note)


def _drawn(painters: dict[str, Callable[[], Any]]) -> list[Picture]:
    """A picture that this model cannot have is excused, and the others are still drawn."""
    pictures = []
    with progress.task("Drawing", len(painters)) as advance:
        for name, paint in painters.items():
            try:
                pictures.append(Picture(name, json.loads(paint().to_json())))
            except ValueError as error:
                pictures.append(Picture(name, None, str(error)))
            advance(1)
    return pictures
