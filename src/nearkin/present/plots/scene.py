"""Training rows and queries drawn on some axes: the layers that the scatter plots are made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import plotly.graph_objects as go

from nearkin.arrays import Array, Bools, Floats, Ints
from nearkin.model import Model
from nearkin.present.case import Case, id_name
from nearkin.present.originals import cells_of, column_names, used_columns
from nearkin.present.palette import look_of
from nearkin.present.plots.axes import Axes, ColumnAxes
from nearkin.present.plots.style import GRID, finish, inert

MOST_ROWS = 3_000
MOST_CLASSES = 56  # as many as there are looks
_OTHERS = "#b5b5b5"
_CAMERA = {"eye": {"x": 0.9, "y": -1.95, "z": 0.75}, "center": {"z": -0.15}}
_NAME_STYLE = {"showarrow": False, "bgcolor": "white", "font": {"size": 11, "weight": 600}}
_FEW_VALUES, _CROWD = 32, 15
_HOVER_COLUMNS, _NAMED_IN_PLACE = 4, range(8, MOST_CLASSES + 1)


def sample_rows(model: Model, most: int) -> Ints:
    """Training rows drawn at random, with one of each class, however rare, where there is room."""
    if most < 1:
        raise ValueError(f"max_rows must be at least 1, not {most!r}.")
    order = np.random.default_rng(0).permutation(len(model))
    firsts = np.unique(model.outputs[0].labels[order], return_index=True)[1]
    ahead = firsts if len(firsts) <= min(MOST_CLASSES, most) else firsts[:0]
    return np.sort(np.concatenate([order[ahead], np.delete(order, ahead)])[:most])


@dataclass(frozen=True)
class Scene:
    model: Model
    axes: Axes
    rows: Ints  # the training rows that are drawn, in order
    case: Case | None

    @classmethod
    def of(cls, model: Model, axes: Axes, rows: Ints, case: Case | None = None) -> Scene:
        """With the neighbours of the queries, whether they were sampled or not."""
        if case is not None:
            rivals = case.findings.rivals.rows
            rows = np.union1d(rows, np.r_[case.findings.listing.lines.rows, rivals[rivals >= 0]])
        return cls(model, axes, rows, case)

    @cached_property
    def places(self) -> Floats:
        return self.axes(self.model.features.originals[self.rows])

    @cached_property
    def dot_places(self) -> Floats:
        """Along an axis of few values rows are spread a little, not to hide each other."""
        spreads = [_spread(cells) for cells in self.places.T]
        return self.places + spreads * np.random.default_rng(0).uniform(-1, 1, self.places.shape)

    @cached_property
    def query_places(self) -> Floats:
        return self.places[:0] if self.case is None else self.axes(self.case.originals)

    @cached_property
    def labels(self) -> Ints:
        return self.model.outputs[0].labels[self.rows]

    @cached_property
    def named_classes(self) -> Ints:
        """Those with a look of their own: of very many, the ones with most rows here."""
        sizes = np.bincount(self.labels)
        largest = np.argsort(-sizes, kind="stable")[:MOST_CLASSES]
        return np.sort(largest[sizes[largest] > 0])

    def trace(self, places: Floats, **settings: Any) -> go.Scatter | go.Scatter3d:
        kind = go.Scatter3d if places.shape[1] == 3 else go.Scatter
        return kind(**dict(zip("xyz", places.T, strict=False)), **settings)

    def dots(self, chosen: Bools | None = None, faded: bool = False) -> list[go.Scatter]:
        """A trace for each class, of the rows that are `chosen`."""
        chosen = np.ones(len(self.rows), bool) if chosen is None else chosen
        size = float(np.interp(np.count_nonzero(chosen), [30, 150, 3_000], [11, 8, 5]))
        groups = [(label, self.labels == label) for label in self.named_classes.tolist()]
        groups.insert(0, (-1, ~np.isin(self.labels, self.named_classes)))
        return [
            self.trace(
                self.dot_places[chosen & members],
                mode="markers",
                name="other classes" if label < 0 else inert(self.model.classes[label], 28),
                legendgroup=str(label),
                showlegend=not faded,
                marker=self._marker(label, size * (0.8 if faded else 1), 0.2 if faded else 0.85),
                hovertext=self._hover_texts[chosen & members],
                hoverinfo="text",
            )
            for label, members in groups
            if (chosen & members).any()
        ]

    def figure(self, traces: list[Any], title: str, note: str, marks: list[Any]) -> go.Figure:
        """`marks` are Plotly annotations."""
        figure = go.Figure(traces)
        many = len(self.named_classes) > 20
        finish(figure, title, " ".join(filter(None, [note, *self._notes()])), 750 if many else 520)
        figure.update_layout(legend_tracegroupgap=0, showlegend=True)
        layouts = dict(zip(("xaxis", "yaxis", "zaxis"), self.axes.layouts(), strict=False))
        if len(layouts) == 2:
            return figure.update_layout(layouts, annotations=self._class_names() + marks)
        walls = {
            name: {**layout, "gridcolor": GRID, "zeroline": False}
            for name, layout in layouts.items()
        }
        scene = {**walls, "annotations": marks, "aspectmode": "cube", "camera": _CAMERA}
        return figure.update_layout(scene=scene, margin={"l": 0, "b": 0})

    def _marker(self, label: int, size: float, opacity: float) -> dict[str, Any]:
        color, shape, _ = look_of(label) if label >= 0 else (_OTHERS, "circle", "")
        if self.places.shape[1] == 3:
            size *= 0.2 if shape == "x" else 0.45  # Plotly draws that one far larger in 3-D
        outline = {"width": 1.3, "color": color} if "open" in shape else {"width": 0}
        return {"color": color, "symbol": shape, "size": size, "opacity": opacity, "line": outline}

    @cached_property
    def _hover_texts(self) -> Array:
        features, model = self.model.features, self.model
        originals = features.originals[self.rows]
        if isinstance(self.axes, ColumnAxes):
            places = np.array(list(dict.fromkeys(self.axes.places)))
        else:
            places = used_columns(features, originals)[:_HOVER_COLUMNS]
        names = [inert(name, 24) for name in column_names(features, places)]
        ids, heading = (
            self.rows if features.ids is None else features.ids[self.rows],
            id_name(model),
        )
        rows = (
            ids.tolist(),
            model.classes[self.labels].tolist(),
            cells_of(features, originals, places),
        )
        texts = (
            f"<b>{inert(heading)} {inert(name)}</b>: {inert(label)}"
            + "".join(
                f"<br>{column}: {inert(cell)}" for column, cell in zip(names, cells, strict=False)
            )
            for name, label, cells in zip(*rows, strict=True)
        )
        return np.fromiter(texts, object)

    def _class_names(self) -> list[dict[str, Any]]:
        """Once colours repeat, each class is also named where its rows are, if there is room."""
        if len(np.unique(self.labels)) not in _NAMED_IN_PLACE:
            return []
        drawn = np.isfinite(self.places).all(axis=1)
        names: list[dict[str, Any]] = []
        for label in np.unique(self.labels[drawn]).tolist():
            x, y = np.median(self.dot_places[drawn & (self.labels == label)], axis=0)
            text = inert(self.model.classes[label], 12)
            width, height = np.ptp(self.places[drawn], axis=0) * (0.025 * (len(text) + 1), 0.035)
            if all(abs(x - other["x"]) > width or abs(y - other["y"]) > height for other in names):
                names.append({"x": x, "y": y, "text": text, "bordercolor": look_of(label).color})
        return [{**name, **_NAME_STYLE} for name in names]

    def _notes(self) -> list[str]:
        notes, total = [], len(self.model)
        if len(self.rows) < total:
            notes.append(f"A sample of {len(self.rows):,} of the {total:,} training rows.")
        if not np.array_equal(self.places, self.dot_places, equal_nan=True):
            notes.append("Equal values are spread a little.")
        if blank := int(np.isnan(np.r_[self.places, self.query_places]).any(axis=1).sum()):
            notes.append(f"Rows left out for a blank: {blank:,}.")
        return notes


def _spread(cells: Floats) -> float:
    """How far to either side of its value a row may be drawn."""
    values = np.unique(cells[np.isfinite(cells)])
    crowded = 1 < len(values) <= _FEW_VALUES and len(cells) > _CROWD * len(values)
    return 0.35 * float(np.diff(values).min()) if crowded else 0.0
