"""How much each column counts, once scaling, coding and learning have had their say."""

import numpy as np
import plotly.graph_objects as go

from nearkin.present.contributions import column_shares
from nearkin.present.originals import column_names, used_columns
from nearkin.present.palette import COLORS
from nearkin.present.plots.style import Fitted, finish, inert, model_of
from nearkin.present.text import show_percent

_PAIRS, _SPARSE_PAIRS, _MOST_BARS = 2_000, 200, 25


def column_weights(model: Fitted) -> go.Figure:
    """Each column's mean share of the distance between two training rows drawn at random."""
    model = model_of(model)
    features = model.features
    pairs = _SPARSE_PAIRS if features.schema.form == "sparse" else _PAIRS
    drawn = np.random.default_rng(0).integers(len(model), size=(2, pairs))
    sides = [features.originals[rows] for rows in drawn]
    places = used_columns(features, *sides)
    shares = column_shares(features, sides[0], sides[1], (np.arange(pairs),) * 2, places)
    if shares is None or not shares.any():
        raise ValueError("This model's distance cannot be split among columns.")
    weights = shares.sum(axis=0) / shares.sum()
    top = np.argsort(-weights, kind="stable")[:_MOST_BARS]
    names = [inert(name, 30) for name in column_names(features, places[top])]
    bars = go.Bar(
        x=weights[top],
        orientation="h",
        marker_color=COLORS[0],
        text=[inert(show_percent(weight)) for weight in weights[top].tolist()],
        textposition="outside",
        cliponaxis=False,
        hovertext=[f"{name}: {w:.2%}" for name, w in zip(names, weights[top], strict=True)],
        hoverinfo="text",
    )
    note = "Each column's mean share of the distance between two training rows."
    if len(top) < len(places):
        note += f" The {len(top)} largest of {features.n_features_in:,}."
    figure = finish(go.Figure(bars), "Column weights", note, max(440, 150 + 20 * len(top)))
    figure.update_xaxes(tickformat=".0%").update_layout(margin_r=50, bargap=0.35)
    ticks = {"tickvals": list(range(len(top))), "ticktext": names}
    return figure.update_yaxes(ticks, autorange="reversed", showgrid=False)
