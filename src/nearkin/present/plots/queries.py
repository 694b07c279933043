"""The queries of a scene: a star and an arrow for each, and lines to its neighbours."""

from typing import Any

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.model import Model
from nearkin.present.case import Case
from nearkin.present.explanations import Explanations, explain
from nearkin.present.plots.scene import Scene
from nearkin.present.plots.style import FAINT, INK, inert
from nearkin.present.text import show_percent

_MOST_QUERIES, _MOST_ARROWS = 2_000, 6
_ARROW_LENGTH = 75  # pixels, which are about a fifth of the picture


def case_of(model: Model, X: Any) -> Case | None:
    """`X` may be explanations already."""
    if X is None:
        return None
    case = X.case if isinstance(X, Explanations) else explain(model, X).case
    if len(case) > _MOST_QUERIES:
        raise ValueError(
            f"A picture can mark {_MOST_QUERIES:,} queries, but there are {len(case):,}. Pick some."
        )
    return case if len(case) else None


def query_traces(scene: Scene) -> list[Any]:
    if scene.case is None:
        return []
    lines, rivals = scene.case.findings.listing.lines, scene.case.findings.rivals.rows
    having, flat = np.flatnonzero(rivals >= 0), scene.places.shape[1] == 2
    star = {"symbol": "star", "size": 15} if flat else {"symbol": "diamond", "size": 6}
    shares = map(show_percent, scene.case.findings.confidence.tolist())
    to_rival = {"color": FAINT, "width": 1 if flat else 3, "dash": "dot"}
    return [
        _spokes(scene, having, rivals[having], "nearest other", to_rival),
        _spokes(
            scene,
            lines.queries,
            lines.rows,
            "neighbours",
            {"color": INK, "width": 1 if flat else 3},
        ),
        scene.trace(
            scene.query_places,
            mode="markers",
            name="query",
            marker={**star, "color": INK, "line": {"color": "white", "width": 1}},
            hovertext=[
                f"{c} ({inert(s)})" for c, s in zip(_captions(scene.case), shares, strict=True)
            ],
            hoverinfo="text",
        ),
    ]


def query_arrows(scene: Scene) -> list[dict[str, Any]]:
    """Plotly annotations, for the first few queries."""
    if scene.case is None:
        return []
    drawn = np.r_[scene.places, scene.query_places]
    drawn = drawn[np.isfinite(drawn).all(axis=1)]
    arrows, taken = [], np.empty((0, 2))
    most = _MOST_ARROWS if drawn.shape[1] == 2 else 1  # in 3-D, captions would cross as it turns
    for place, caption in zip(scene.query_places[:most], _captions(scene.case), strict=False):
        if not np.isfinite(place).all():
            continue
        low, span = drawn.min(axis=0), np.maximum(np.ptp(drawn, axis=0), 1e-300)
        start = ((place - low) / span)[:2]
        way = _clearest_way(start, ((drawn - low) / span)[:, :2], taken)
        taken = np.r_[taken, [start + 0.2 * way]]
        arrows.append(
            {
                **dict(zip("xyz", place.tolist(), strict=False)),
                **{"ax": 1.3 * _ARROW_LENGTH * way[0], "ay": -_ARROW_LENGTH * way[1]},
                **{"arrowhead": 2, "arrowwidth": 1.5, "arrowcolor": INK, "standoff": 8},
                **{"text": caption, "bgcolor": "white", "bordercolor": INK, "borderpad": 3},
            }
        )
    return arrows


def _captions(case: Case) -> list[str]:
    names = (case.numbers if case.ids is None else case.ids).tolist()
    pairs = zip(names, case.predictions.tolist(), strict=True)
    return [f"query {inert(name, 16)}: <b>{inert(label, 24)}</b>" for name, label in pairs]


def _spokes(scene: Scene, queries: Ints, rows: Ints, name: str, line: dict[str, Any]) -> Any:
    ends = scene.query_places[queries], scene.dot_places[np.searchsorted(scene.rows, rows)]
    path = np.stack([*ends, np.full_like(ends[0], np.nan)], axis=1).reshape(-1, ends[0].shape[1])
    opacity = float(np.interp(len(rows), [10, 60], [0.9, 0.35]))
    return scene.trace(path, mode="lines", name=name, line=line, opacity=opacity, hoverinfo="skip")


def _clearest_way(start: Floats, rows: Floats, captions: Floats) -> Floats:
    """The direction in which a caption stays inside the unit square and covers least."""
    angles = np.radians([135, 315, 45, 225, 90, 270, 180, 0])
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    ends, half_size = start + 0.2 * ways, np.array([0.18, 0.06])

    def covered(things: Floats, reach: Floats) -> Floats:
        return np.asarray((np.abs(ends[:, None] - things) < reach).all(axis=2).sum(axis=1))

    outside = np.maximum(np.abs(ends - 0.5) + half_size - 0.55, 0).sum(axis=1)
    costs = covered(rows, half_size) / len(rows) + covered(captions, 2 * half_size) + 10 * outside
    way: Floats = ways[costs.argmin()]
    return way
