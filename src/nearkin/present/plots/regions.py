"""Decision regions: the class that each point of a plane would get.

A model of more than two columns has no regions in a plane. In its place stands one that votes in
the same way but sees only the plane, and the picture says so.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from nearkin.arrays import Floats, Ints
from nearkin.features import FeatureSettings, Role
from nearkin.model import Model
from nearkin.model.spacing import affordable_queries
from nearkin.present.palette import COLORS
from nearkin.present.plots.axes import ColumnAxes, Columns, choose_axes, has_just
from nearkin.present.plots.queries import case_of, query_arrows, query_traces
from nearkin.present.plots.scene import MOST_ROWS, Scene, sample_rows
from nearkin.present.plots.style import Fitted, model_of

_FEWEST_CELLS, _MOST_CELLS = 30**2, 240**2
_MARGIN = 0.05


def regions(
    model: Fitted, X: Any = None, columns: Columns | None = None, *, max_rows: int = MOST_ROWS
) -> go.Figure:
    """The plane of two `columns` or of a projection, tinted by the class that wins there."""
    model = model_of(model)
    axes = choose_axes(model, columns, 2)
    scene = Scene.of(model, axes, sample_rows(model, max_rows), case_of(model, X))
    drawn = np.isfinite(scene.places).all(axis=1)
    if not drawn.any():
        raise ValueError("Every row has a blank in one of these columns. Choose others.")
    order = _own_order(scene)
    judge = _stand_in(scene, np.flatnonzero(drawn)) if order is None else model
    side = int(affordable_queries(judge.rows.searcher, _FEWEST_CELLS, _MOST_CELLS) ** 0.5)
    xs, ys = (_ticks(cells, side) for cells in np.r_[scene.dot_places, scene.query_places].T)
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    if order is None:
        winners = judge.predict(grid)
        note = f"{axes.note} The regions are those of a stand-in that sees only these two axes."
    else:
        winners = np.searchsorted(model.classes, model.answers(grid[:, order])[0].labels)
        note = "The model's answer at each point."
    traces = [_tints(xs, ys, winners.reshape(side, side)), *scene.dots(), *query_traces(scene)]
    figure = scene.figure(traces, "Decision regions", note.strip(), query_arrows(scene))
    figure.update_xaxes(range=[xs[0], xs[-1]], showgrid=False)
    return figure.update_yaxes(range=[ys[0], ys[-1]], showgrid=False)


def _own_order(scene: Scene) -> Ints | None:
    """If the axes are two number columns and the model has no others, their order in it."""
    axes, schema = scene.axes, scene.model.features.schema
    if (
        not isinstance(axes, ColumnAxes)
        or len(set(axes.places)) < 2
        or not has_just(scene.model, 2)
    ):
        return None
    numbers = not schema.listed or all(schema.listed[p].role == Role.NUMBER for p in axes.places)
    return np.argsort(axes.places) if numbers else None


def _stand_in(scene: Scene, rows: Ints) -> Model:
    """Its labels are class numbers."""
    vote = scene.model.vote_settings
    vote = replace(vote, n_neighbors=min(vote.n_neighbors, len(rows)), class_weight=None, cost=None)
    scaled = isinstance(scene.axes, ColumnAxes) and scene.model.features.scale is not None
    features = FeatureSettings(scale="standard" if scaled else None)
    return Model.fit(scene.places[rows], scene.labels[rows], features, vote)


def _ticks(cells: Floats, count: int) -> Floats:
    low, high = np.nanmin(cells), np.nanmax(cells)
    margin = _MARGIN * (high - low) or 1
    return np.linspace(low - margin, high + margin, count)


def _tints(xs: Floats, ys: Floats, winners: Ints) -> go.Heatmap:
    """Borders are left white, since classes that meet may have the same colour."""
    border = (np.diff(winners, axis=0, append=winners[-1:]) != 0) | (
        np.diff(winners, axis=1, append=winners[:, -1:]) != 0
    )
    colors = [*COLORS, "white"]
    return go.Heatmap(
        x=xs,
        y=ys,
        z=np.where(border, len(COLORS), winners % len(COLORS)).astype(np.uint8),
        zmin=0,
        zmax=len(COLORS),
        colorscale=[(place / len(COLORS), color) for place, color in enumerate(colors)],
        opacity=0.22,
        showscale=False,
        hoverinfo="skip",
    )
