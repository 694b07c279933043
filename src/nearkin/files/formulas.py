"""Keeping text from running as a formula when a spreadsheet opens a CSV file.

Only text that could compute or call something gets the customary apostrophe, so -1, + and -ve are
written as they are. Reading takes the apostrophe off again.
"""

import polars as pl

_FORMULA = r"(?s:'*\s*(?:=.|[-+@].*[(|!=&*]|[-+].*[0-9]\+))"


def guard_formulas(cells: pl.Series) -> pl.Series:
    return cells.str.replace(f"^({_FORMULA})", "'$1")


def unguard_formulas(cells: pl.Series) -> pl.Series:
    return cells.str.replace(f"^'({_FORMULA})", "$1")
