"""Dates by a pattern of Java's SimpleDateFormat, such as yyyy-MM-dd'T'HH:mm, which ARFF uses."""

import re

import polars as pl

from nearkin.cells import parse_dates

_PART = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|%")
_BY_RUN = {"%": "%%", "''": "'", "yy": "%y", "M": "%m", "MM": "%m"}
_BY_LETTER = {
    **{"y": "%Y", "M": "%B", "d": "%d", "E": "%A", "a": "%p", "H": "%H", "h": "%I"},
    **{"m": "%M", "s": "%S", "S": "%3f", "Z": "%#z", "X": "%#z"},
}
# Java takes what a pattern leaves out from the start of 1970, and Polars needs it said.
_DEFAULTS = {"%[Yy]": ("%Y", "1970"), "%[mB]": ("%m", "01"), "%d": ("%d", "01")}
_DEFAULTS |= {"%[HI]": ("%H", "00"), "%M": ("%M", "00")}


def parse_java_dates(cells: pl.Series, java_pattern: str) -> pl.Series:
    """Null where a cell does not fit the pattern."""

    def translate(part: re.Match[str]) -> str:
        if code := _BY_RUN.get(part[0]) or _BY_LETTER.get(part[1]):
            return code
        if part[1]:
            raise ValueError(f"{part[0]!r} in the date pattern {java_pattern!r} is not supported")
        return part[0][1:-1].replace("''", "'").replace("%", "%%")

    pattern, ending = _PART.sub(translate, java_pattern), ""
    if "%p" not in pattern:  # hh is a common slip for HH
        pattern = pattern.replace("%I", "%H")
    for field, (code, value) in _DEFAULTS.items():
        if not re.search(field, pattern):
            pattern, ending = f"{pattern} {code}", f"{ending} {value}"
    return parse_dates(cells + ending, pattern)
