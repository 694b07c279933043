"""Score against k: a panel for each metric, and in it a line for each weighting."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from nearkin.arrays import Bools
from nearkin.model import Model, Tuning
from nearkin.present.palette import look_of
from nearkin.present.plots.style import INK, Fitted, finish, inert, model_of
from nearkin.present.trial import Trial
from nearkin.present.wording import metric_name

_KS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)
_WEIGHTINGS = ("uniform", "distance", "triangular")
_PANELS_IN_A_ROW = 3


def score_by_k(model: Fitted) -> go.Figure:
    """The scores that tuning left in the model; if k was not tuned, a leave-one-out trial.

    Each metric is shown with the scaling and the learned distance that did best for it.
    """
    model = model_of(model)
    tuning = model.tuning
    if tuning is None or len(tuning.by("n_neighbors")) < 2:
        tuning = _try_votes(model)
    was_tuned = tuning is model.tuning
    table = {name: np.array(column) for name, column in tuning.candidates.items()}
    metrics, weightings = list(tuning.by("metric")), list(tuning.by("weights"))
    leaders = [_leader(tuning, table["metric"] == metric) for metric in metrics]
    rows = -(-len(metrics) // _PANELS_IN_A_ROW)
    titles = [_space_name(tuning, leader) for leader in leaders]
    columns = min(len(metrics), _PANELS_IN_A_ROW)
    figure = make_subplots(rows, columns, shared_yaxes="all", subplot_titles=titles)
    for panel, leader in enumerate(leaders):
        where = {"row": panel // columns + 1, "col": panel % columns + 1}
        alike = [table[name] == table[name][leader] for name in ("metric", "scale", "learn")]
        for number, weighting in enumerate(weightings):
            chosen = np.flatnonzero(np.all([*alike, table["weights"] == weighting], axis=0))
            chosen = chosen[np.argsort(table["n_neighbors"][chosen])]
            line = _line(str(weighting), number, first=panel == 0)
            figure.add_trace(
                line.update(x=table["n_neighbors"][chosen], y=tuning.scores[chosen]), **where
            )
        if leader == tuning.best:
            figure.add_trace(_ring(tuning, "chosen" if was_tuned else "this model"), **where)
    note = f"Scored by {inert(tuning.validation, 200)}."
    if was_tuned:
        note += " The choice was made on these rows, so expect somewhat less on new ones."
    if tuning.criterion != tuning.scoring:
        note += f" It went by {_score_name(tuning.criterion)}, so the ring may not be the highest."
    finish(figure, "Score against k", note, 110 + 330 * rows)
    ks = np.unique(table["n_neighbors"])
    figure.update_xaxes(type="log", title_text="k", tickvals=_spread_out(ks.tolist()), tickangle=0)
    figure.update_yaxes(title_text=_score_name(tuning.scoring), col=1)
    figure.update_layout(margin_t=figure.layout.margin.t + 20, legend_tracegroupgap=0)
    return figure.update_annotations(font_size=12)


def _try_votes(model: Model) -> Tuning:
    trial, own = Trial.of(model), model.votes[0].settings
    most = 0 if model.rows.is_graph else (len(model.rows.searcher) - 1) // 2
    ks = sorted({own.n_neighbors, *(k for k in _KS if k <= max(most, own.n_neighbors))})
    weightings = dict.fromkeys([*_WEIGHTINGS, own.weights])
    votes = [replace(own, n_neighbors=k, weights=weights) for k in ks for weights in weightings]
    candidates: dict[str, list[int] | list[str]] = {
        "n_neighbors": [int(vote.n_neighbors) for vote in votes],
        "weights": [
            vote.weights if isinstance(vote.weights, str) else "your own" for vote in votes
        ],
        "metric": [f"{metric_name(model)} distance"] * len(votes),
        "scale": ["auto"] * len(votes),
        "learn": ["none"] * len(votes),
    }
    best = ks.index(own.n_neighbors) * len(weightings) + list(weightings).index(own.weights)
    scores = (trial.winners(votes) == trial.truth).mean(axis=1)
    return Tuning(candidates, scores, best, "accuracy", "accuracy", trial.description)


def _leader(tuning: Tuning, among: Bools) -> int:
    """The chosen candidate if it is among these, and otherwise their best."""
    if among[tuning.best]:
        return tuning.best
    return int(np.nanargmax(np.where(among, tuning.scores, np.nan)))


def _space_name(tuning: Tuning, candidate: int) -> str:
    metric, scale, learn = (tuning.candidates[n][candidate] for n in ("metric", "scale", "learn"))
    scaling = {"auto": "", "none": ", unscaled"}.get(str(scale), f", {scale} scaling")
    return inert(f"{metric}{scaling}{'' if learn == 'none' else f', learned {learn}'}", 60)


def _score_name(scoring: str) -> str:
    return inert(scoring.replace("neg_", "negated ").replace("_", " ").replace("brier", "Brier"))


def _line(weighting: str, number: int, first: bool) -> go.Scatter:
    color, shape, _ = look_of(number)
    return go.Scatter(
        mode="lines+markers",
        name=inert(weighting),
        legendgroup=weighting,
        showlegend=first,
        line={"color": color, "width": 1.5},
        marker={"symbol": shape, "size": 6},
        hovertemplate="k = %{x}: %{y:.4f}",
    )


def _ring(tuning: Tuning, name: str) -> go.Scatter:
    return go.Scatter(
        x=[tuning.chosen["n_neighbors"]],
        y=[tuning.scores[tuning.best]],
        mode="markers",
        name=name,
        legendrank=2000,
        marker={"symbol": "circle-open", "size": 16, "color": INK, "line": {"width": 2}},
        hoverinfo="skip",
    )


def _spread_out(ks: list[int]) -> list[int]:
    """Those that are far enough apart to be written along a logarithmic axis."""
    ticks = ks[:1]
    for k in ks:
        if k >= 1.4 * ticks[-1]:
            ticks.append(k)
    return ticks
