"""What typed text means: a blank, a number or a date. Each function takes a whole Polars column."""

from nearkin.cells.blanks import AmbiguousCell, blank
from nearkin.cells.dates import date_like, date_order, parse_dates
from nearkin.cells.numbers import decimal_mark, number_like, parse_numbers, refuse_either_way

__all__ = [
    "AmbiguousCell",
    "blank",
    "date_like",
    "date_order",
    "decimal_mark",
    "number_like",
    "parse_dates",
    "parse_numbers",
    "refuse_either_way",
]
