import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from nearkin.features import Column, Role
from nearkin.jobs.typed_rows import parse_row

NAMES = ["age", "home town", "a,b"]
COLUMNS = [Column(name, Role.CATEGORY, "") for name in NAMES]
cells = st.lists(st.text('ab1 ,."é', max_size=6).map(str.strip), min_size=3, max_size=3)


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


@given(cells)
def test_a_line_of_csv_is_read_in_order(values):
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(values)
    assert parse_row(line.getvalue(), COLUMNS) == dict(zip(NAMES, values, strict=True))


@given(cells, st.permutations(NAMES))
def test_quoted_pairs_are_read_in_any_order(values, names):
    expected = dict(zip(names, values, strict=True))
    row = ", ".join(f"{quoted(name)}={quoted(value)}" for name, value in expected.items())
    assert parse_row(row, COLUMNS) == expected


@given(st.lists(st.sampled_from([*NAMES, *'=,," \n\r\0x1']), max_size=12).map("".join))
def test_any_text_gives_every_column_or_a_message(row):
    try:
        assert set(parse_row(row, COLUMNS)) == set(NAMES)
    except ValueError as error:
        assert "--row" in str(error)
