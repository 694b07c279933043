"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 2:05 pm, 31 Jan 2024.

Every spelling reads one way only, but for the order of day and month in 01/02/2024.
"""

import polars as pl

from nearkin.cells.blanks import AmbiguousCell
from nearkin.cells.numbers import may_be_decorated

ORDERS = ("dmy", "mdy")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:[0-9]{4}|[0-9]{2})"
# Version numbers such as 1.2.10 are not dates, so a short year needs slashes or padded parts.
_DAY_OR_MONTH_FIRST = (
    rf"[0-9]{{1,2}}/[0-9]{{1,2}}/{_YEAR}|[0-9]{{1,2}}[-.] ?[0-9]{{1,2}}[-.] ?[0-9]{{4}}"
    r"|[0-9]{2}[-.][0-9]{2}[-.][0-9]{2}"
)
_DATE_AND_TIME = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:"
    r"(?P<year_first>[0-9]{4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,2})日?"
    rf"|(?P<numeric>{_DAY_OR_MONTH_FIRST})"
    rf"|(?P<day_first>{_DAY}[- /]?{_MONTH},?[- /]?{_YEAR})"
    rf"|(?P<month_first>{_MONTH}[- ]{_DAY},?[- ]{_YEAR}))"
    r"(?:(?:t|,? +)(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))? ?(?P<half>am|pm)? ?(?:z|utc|gmt)?"
    r"(?:(?P<zone_sign>[-+])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?$"
)
_ISO_FORMATS = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}


def parse_dates(cells: pl.Series, date_format: str | None = None) -> pl.Series:
    """The cells as Datetime, in UTC where they name a zone: null where blank or not a date.

    `date_format` is "dmy", "mdy" or a pattern such as "%Y%m%d". Without it the column decides,
    and one that holds only dates like 01/02/2024 raises `AmbiguousCell`.
    """
    if cells.dtype in (pl.Date, pl.Datetime):
        return _in_utc(cells)
    cells = cells.cast(pl.String)
    if date_format is not None and date_format not in ORDERS:
        return _parse_pattern(cells, date_format)
    if (dates := _parse_iso(cells)) is not None:
        return dates
    spellings = cells.drop_nulls().unique(maintain_order=True)
    parts = _parts(spellings)
    order = date_format or _order_of(parts)
    if order is None:
        _refuse_either_way(cells, spellings, parts)
    moments = parts.select(_day(order or "dmy") + _time_of_day()).to_series()
    return cells.replace_strict(spellings, moments, default=None, return_dtype=pl.Datetime("us"))


def date_like(cells: pl.Series) -> pl.Series:
    """Which cells have the shape of a date: a quick first look."""
    if not may_be_decorated(cells):
        return pl.repeat(False, len(cells), eager=True)
    return _plain(cells).str.contains(_DATE_AND_TIME).fill_null(False)


def date_order(cells: pl.Series) -> str | None:
    """The order, "dmy" or "mdy", if these cells show whether the day or the month comes first."""
    numeric = cells.filter(cells.str.contains(r"^[^0-9]*[0-9]{1,2}[-/.]"))
    return _order_of(_parts(numeric.unique())) if len(numeric) else None


def _in_utc(moments: pl.Series) -> pl.Series:
    return moments.cast(pl.Datetime("us"))


def _parse_pattern(cells: pl.Series, pattern: str) -> pl.Series:
    try:
        return _in_utc(pl.select(_by_pattern(pl.lit(cells).str.strip_chars(), pattern)).to_series())
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"the date pattern {pattern!r} cannot be used ({reason})") from None


def _parse_iso(cells: pl.Series) -> pl.Series | None:
    """The quick way, for a column in one ISO form throughout."""
    lengths = cells.str.len_bytes()
    longest = lengths.max()
    if longest != lengths.min() or not isinstance(longest, int) or longest not in _ISO_FORMATS:
        return None
    dates = cells.str.to_datetime(_ISO_FORMATS[longest], time_unit="us", strict=False)
    return dates if dates.null_count() == cells.null_count() else None


def _plain(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase().str.replace_all(r"\s+", " ")


def _parts(spellings: pl.Series) -> pl.DataFrame:
    return _plain(spellings).str.extract_groups(_DATE_AND_TIME).struct.unnest()


def _order_of(parts: pl.DataFrame) -> str | None:
    numeric = parts.select("numeric").drop_nulls()
    if numeric.is_empty():
        return None
    day_first, month_first = (numeric.select(_numeric_day(o).count()).item() for o in ORDERS)
    if day_first != month_first:
        return "dmy" if day_first > month_first else "mdy"
    # The countries that write dates with points all put the day first.
    return "dmy" if day_first and numeric["numeric"].str.contains(".", literal=True).all() else None


def _refuse_either_way(cells: pl.Series, spellings: pl.Series, parts: pl.DataFrame) -> None:
    differs = parts.select(_numeric_day("dmy").ne_missing(_numeric_day("mdy"))).to_series()
    if differs.any():
        spelling = spellings.filter(differs)[0]
        raise AmbiguousCell(
            f"{spelling!r} in column {cells.name!r} may have the day or the month first; "
            "give --date-format dmy or --date-format mdy",
            cells.index_of(spelling) or 0,
        )


def _read(group: str, pattern: str) -> pl.Expr:
    """A matched date, cut down to its three parts and read by a pattern such as "%d %b %Y"."""
    words = (
        pl.col(group)
        .str.replace(r"([0-9])(?:st|nd|rd|th)", "$1")
        .str.replace(r"([a-z]{3})[a-z]*", " $1 ")
        .str.replace_all(r"[^0-9a-z]+", " ")
        .str.strip_chars()
    )
    return _by_pattern(words, pattern)


def _by_pattern(text: pl.Expr, pattern: str) -> pl.Expr:
    """Left to itself, %Y would take 24 for the year 24."""
    full, short = (
        text.str.to_datetime(each, time_unit="us", strict=False)
        for each in (pattern, pattern.replace("%Y", "%y"))
    )
    return pl.coalesce(pl.when(full.dt.year() < 100).then(short), full)


def _numeric_day(order: str) -> pl.Expr:
    return _read("numeric", "%d %m %Y" if order == "dmy" else "%m %d %Y")


def _day(order: str) -> pl.Expr:
    return pl.coalesce(
        _read("year_first", "%Y %m %d"),
        _numeric_day(order),
        _read("day_first", "%d %b %Y"),
        _read("month_first", "%b %d %Y"),
    )


def _time_of_day() -> pl.Expr:
    def number(group: str) -> pl.Expr:
        return pl.col(group).cast(pl.Float64).fill_null(0)

    half = pl.col("half")
    hour = (number("hour") % 12 + 12 * (half == "pm")).fill_null(number("hour"))
    zone = 60 * number("zone_hour") + number("zone_minute")
    east = pl.when(pl.col("zone_sign") == "-").then(-zone).otherwise(zone)
    seconds = 60 * (60 * hour + number("minute") - east) + number("second")
    return pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64), time_unit="us")
