"""What all figures share: their look, and the one way in which users' text gets into them."""

import textwrap
from typing import Protocol

import plotly.graph_objects as go

from nearkin.model import Model
from nearkin.present.text import show_cell

INK, FAINT, GRID = "#1c1c1c", "#6b6b6b", "#ececec"

# Plotly reads tags and entities in any text, %{...} as a template, and $...$ as a formula.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "{": "&#123;"})
_NOTE_WIDTH, _NOTE_LINE = 88, 16


class HasModel(Protocol):
    @property
    def model_(self) -> Model: ...


type Fitted = Model | HasModel


def model_of(fitted: Fitted) -> Model:
    return fitted if isinstance(fitted, Model) else fitted.model_


def inert(value: object, longest: int = 40) -> str:
    """A user's value as text that Plotly shows as it is."""
    return show_cell(value, longest).translate(_ENTITIES)


def finish(figure: go.Figure, title: str, note: str, height: int = 520) -> go.Figure:
    """`title` and `note` must be inert already."""
    lines = textwrap.wrap(note, _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return (
        figure.update_layout(
            template="none",
            height=height,
            font={"family": "system-ui, sans-serif", "size": 13, "color": INK},
            title={
                "text": title,
                "subtitle": {"text": "<br>".join(lines), "font": {"size": 12, "color": FAINT}},
                "font": {"size": 16, "weight": 600},
                **{"x": 0, "xref": "container", "xanchor": "left", "pad": {"l": 14, "t": 26}},
                **{"y": 1, "yref": "container", "yanchor": "top"},
            },
            margin={"t": 70 + _NOTE_LINE * len(lines), "l": 60, "r": 20, "b": 55},
            legend={"itemsizing": "constant", "font": {"size": 12}},
            hoverlabel={"bgcolor": "white", "font": {"color": INK}, "align": "left"},
            hovermode="closest",
        )
        .update_xaxes(_AXIS)
        .update_yaxes(_AXIS)
    )


_AXIS = {
    "gridcolor": GRID,
    "zeroline": False,
    "ticklabelstandoff": 4,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 14}},
}
