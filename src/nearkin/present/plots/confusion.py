"""The confusion matrix."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from nearkin.arrays import Ints
from nearkin.present.plots.style import finish, inert
from nearkin.voting.labels import check_same_kind, encode_labels

_MOST_CLASSES = 40
# Steep at the start, so that a few mistakes show beside a full diagonal.
_RIGHT_AND_WRONG = [
    (0, "#a84300"),
    (0.35, "#f0a35c"),
    (0.499, "#fdeedd"),
    (0.5, "white"),
    (0.501, "#e8f2f9"),
    (1, "#0a5f96"),
]


def confusion(truth: Any, predicted: Any, *, note: str = "") -> go.Figure:
    """How many rows of each true class got each label. Of very many classes, the most confused."""
    (true_classes, true), (given_classes, given) = encode_labels(truth), encode_labels(predicted)
    if len(true) != len(given) or not len(true):
        raise ValueError(f"There are {len(true):,} true labels but {len(given):,} predictions.")
    check_same_kind(true_classes, given_classes)
    classes = np.union1d(true_classes, given_classes)
    true, given = (
        np.searchsorted(classes, true_classes)[true],
        np.searchsorted(classes, given_classes)[given],
    )
    right = int((true == given).sum())
    shown = _most_confused(true, given, len(classes))
    names = [inert(label, 24) for label in classes[shown].tolist()]
    names += ["other classes"] * (len(shown) < len(classes))
    places = np.full(len(classes), len(shown))
    places[shown] = np.arange(len(shown))
    counts = np.zeros((len(names), len(names)), np.int64)
    np.add.at(counts, (places[true], places[given]), 1)
    title = f"Confusion matrix: {right:,} of {len(true):,} right ({right / len(true):.1%})"
    figure = finish(
        go.Figure(_cells(counts, names)), title, inert(note, 400), 520 if len(names) < 16 else 700
    )
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
    figure.update_xaxes(
        ticks, title_text="predicted", tickangle=0 if max(map(len, names)) < 4 else None
    )
    return figure.update_yaxes(ticks, title_text="true", autorange="reversed")


def _most_confused(true: Ints, given: Ints, classes: int) -> Ints:
    wrong = true != given
    mistakes = np.bincount(np.r_[true[wrong], given[wrong]], minlength=classes)
    return np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])


def _cells(counts: Ints, names: list[str]) -> go.Heatmap:
    """Blue for right and orange for wrong, as deep as the cell's share of its true class."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    signs = 2 * np.eye(len(names)) - 1
    if len(names) > _MOST_CLASSES:
        signs[-1, -1] = 0  # among the other classes, some are right and some wrong
    return go.Heatmap(
        z=shares * signs,
        zmin=-1,
        zmax=1,
        colorscale=_RIGHT_AND_WRONG,
        showscale=False,
        xgap=1,
        ygap=1,
        text=[[f"{count:,}" if count else "" for count in row] for row in counts.tolist()],
        texttemplate="%{text}",
        textfont={"size": 14 if len(names) < 12 else 10},
        hovertext=[
            [
                f"true: {true}<br>predicted: {given}<br>rows: {n:,}"
                for given, n in zip(names, row, strict=True)
            ]
            for true, row in zip(names, counts.tolist(), strict=True)
        ],
        hoverinfo="text",
    )
