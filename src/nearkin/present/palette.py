"""A look for each class that survives colour blindness.

No 26 colours can be told apart, so there are 7, from Okabe and Ito, and 8 shapes. The two cycles
share no factor: the first 7 classes differ in both, and the first 56 in at least one.
"""

from typing import NamedTuple

COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#3B3B3B")
# Plotly's name for each shape that it draws in three dimensions too, and a character like it.
_SHAPES = {
    "circle": "●",
    "square": "■",
    "diamond": "◆",
    "cross": "✚",
    "circle-open": "○",
    "x": "✖",
    "square-open": "□",
    "diamond-open": "◇",
}


class Look(NamedTuple):
    color: str
    shape: str
    glyph: str


def look_of(number: int) -> Look:
    """Of the class with this place among the sorted classes."""
    return Look(COLORS[number % len(COLORS)], *list(_SHAPES.items())[number % len(_SHAPES)])
