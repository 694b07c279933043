"""Any text is refused, or gives one table with the shortcut for decimals and without it."""

from fuzz.outcomes import Choices, clear_refusals

from nearkin.files import ReadOptions
from nearkin.files.column_types import ColumnTyper
from nearkin.files.decimals import ShortcutFailed
from nearkin.files.delimited import read_delimited
from nearkin.files.table import join_batches

CELLS = [
    *("", " ", "1", "0.5", "-2.25", "1.234", "1,5", "007", "1e5", "nan", "inf", "?", "-", "$5"),
    *("a", "b c", "é", "Total", "#", "'=1", '"', '""', '"a,\nb"', "2024-01-31", "01/02/2024"),
]


def read(text, shortcut):
    """None if it is refused."""
    options = ReadOptions()
    with clear_refusals():
        batches = read_delimited(iter([text.encode()]), options, True, shortcut)
        table = ColumnTyper(options)(join_batches(batches))
        return table.frame.columns, table.frame.rows(), table.rows.to_list(), table.notes


def check(data):
    choices = Choices(data)
    delimiter, usual = choices.among(",;\t| "), choices.several(CELLS, 3)
    rows = [[choices.among([cell] * 40 + CELLS) for cell in usual] for _ in range(choices.below(9))]
    lines = map(delimiter.join, [["x", "y", "z"][: len(usual)]] * choices.below(2) + rows)
    text = "\n".join(lines) + choices.text().replace("\r", "\n")
    expected = read(text, shortcut=False)
    try:
        assert read(text, shortcut=True) == expected
    except ShortcutFailed:
        return
