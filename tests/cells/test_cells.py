import pickle
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.cells import AmbiguousCell, blank, parse_dates, parse_numbers


def column(*cells):
    return pl.Series("x", cells, pl.String)


def test_blanks():
    cells = column(None, "", " ? ", "NA", "n/a", "NaN", "None", "-", "#DIV/0!", "0", "no")
    assert blank(cells).to_list() == [True] * 9 + [False] * 2
    assert blank(pl.Series([1.0, float("nan"), None])).to_list() == [False, True, True]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", " 2.5 ", "1e3", "?", "nan", None, "word"], [1, 2.5, 1000, None, None, None, None]),
        (["1,234.5", "1,000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["1.234,5", "1.000", "0,5", "1,5E-3"], [1234.5, 1000, 0.5, 0.0015]),
        (["1\N{NO-BREAK SPACE}234,5", "7"], [1234.5, 7]),
        (["1'234.50"], [1234.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["$1,234", "-$5", "$-6", "($7)", "$(8)"], [1234, -5, -6, -7, -8]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["12.3%", "100 %"], [0.123, 1]),
        (["\N{MINUS SIGN}3", "4-", "(5)", "\N{FULLWIDTH DIGIT SIX}"], [-3, -4, -5, 6]),
        (["5 kg", "6", "7 lb"], [5, 6, None]),
        (["1-2", "1.2.3", "(5", "--5", "555 1234", "1,2,3", "A1"], [None] * 7),
        ([], []),
    ],
)
def test_numbers(cells, numbers):
    parsed = parse_numbers(column(*cells))
    assert (parsed.name, parsed.dtype, parsed.to_list()) == ("x", pl.Float64, numbers)


def test_a_lone_comma_before_three_digits_needs_the_decimal_mark():
    cells = column("7", "1,234")
    with pytest.raises(AmbiguousCell, match=r"'1,234' in column 'x'.*--decimal") as caught:
        parse_numbers(cells)
    assert pickle.loads(pickle.dumps(caught.value)).row == 1
    assert parse_numbers(cells, ".").to_list() == [7, 1234]
    assert parse_numbers(cells, ",").to_list() == [7, 1.234]


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_formatted_amounts_come_back(cents, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert parse_numbers(column(*cells)).to_list() == [n / 100 for n in cents]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "1/31/24", "31.01.2024"),
        *("31-01-2024", "31 Jan 2024", "31-JAN-24", "January 31st, 2024", "Wed, 31 Jan 2024"),
        *("31JAN2024", "2024年1月31日", "2024-01-31 00:00:00", "2024-01-31T01:30:00+01:30"),
        *("2024-01-31T00:00:00.000Z", "1/31/2024 12:00 AM", "2024-01-30 7:00 pm -0500"),
    ],
)
def test_dates(cell):
    parsed = parse_dates(column(cell, None))
    assert (parsed.name, parsed.to_list()) == ("x", [datetime(2024, 1, 31), None])


def test_what_is_not_a_date_is_null():
    cells = column("1.2.10", "2024-13-01", "12", "may", "?", "99/99/2024", "1-2-3")
    assert parse_dates(cells).null_count() == len(cells)
    assert parse_dates(column(None)).dtype == parse_dates(column()).dtype == pl.Datetime("us")


def test_the_order_of_day_and_month_is_never_guessed():
    cells = column("01/01/2024", "01/02/2024")
    with pytest.raises(AmbiguousCell, match=r"'01/02/2024'.*--date-format"):
        parse_dates(cells)
    assert parse_dates(cells, "dmy")[1] == datetime(2024, 2, 1)
    assert parse_dates(cells, "%m/%d/%Y")[1] == datetime(2024, 1, 2)
    assert parse_dates(column("01/02/2024", "13/02/2024"))[0] == datetime(2024, 2, 1)


def test_typed_dates_pass_through_in_utc():
    assert parse_dates(pl.Series([date(2024, 1, 2)]))[0] == datetime(2024, 1, 2)
    paris = pl.Series([datetime(2024, 1, 2, 1)]).dt.replace_time_zone("Europe/Paris")
    assert parse_dates(paris)[0] == datetime(2024, 1, 2)


@given(st.lists(st.text("0123456789.,-/: %$()eajn"), max_size=5))
def test_any_text_is_read_or_called_ambiguous(cells):
    for parse in (parse_numbers, parse_dates):
        try:
            assert len(parse(column(*cells))) == len(cells)
        except AmbiguousCell as error:
            assert repr(cells[error.row]) in str(error)
