"""A user's values as text that a terminal or a page shows and does not obey."""

import datetime
import math

import numpy as np

from nearkin.escaping import printable


def show_cell(value: object, longest: int = 200) -> str:
    """One cell of a row, as its owner would have typed it."""
    if is_blank(value):
        return "(blank)"
    if isinstance(value, float):
        return f"{value:.{12 if value.is_integer() else 7}g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    text = str(value)
    return printable(text if len(text) <= longest else text[: longest - 1] + "…")


def show_percent(share: float) -> str:
    """Never 100% or 0% for a share that is not quite that."""
    if 0.995 <= share < 1 - 1e-9:
        return ">99%"
    return "<1%" if 1e-9 < share <= 0.005 else f"{round(100 * share)}%"


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_json(value: object) -> object:
    """JSON has no NaN, infinity or dates: the first two become null, and anything odd text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, np.generic):
        return as_json(value.item())
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)
