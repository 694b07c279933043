"""Any text after --row gives one prediction, or a refusal."""

from functools import cache

import polars as pl
from fuzz.outcomes import Choices, clear_refusals

from nearkin.files import ReadOptions
from nearkin.jobs.typed_rows import read_typed_rows
from nearkin.model import Model
from nearkin.voting import VoteSettings

TABLE = {"age": [20, 40], "home town": ["Köln", "NA"], "a,b": ["2020-01-31", "2021-01-31"]}
CELLS = [
    *("", " ", "1", "-1e400", "1e200", "007", "9" * 30, "nan", "?", "$5", "12%", "(4)", "٣"),
    *('"1,234"', '"', '""', "=", ",", "\n", "\0", "\udc80", "Köln", "'=1", "true"),
    *("2020-01-31", "01/02/2020", "31 Feb 2020", "0000-00-00", "2020-01-31T25:00+99:00"),
]


@cache
def model():
    return Model.fit(pl.DataFrame(TABLE), ["no", "yes"], vote=VoteSettings(1))


def check(data):
    choices = Choices(data)
    cells = ["".join(choices.several(CELLS, 2)) for _ in TABLE]
    cells[choices.below(len(cells))] += choices.text() if choices.below(2) else ""
    pairs = [f'"{name}"={cell}' for name, cell in zip(TABLE, cells, strict=True)]
    row = ",".join(pairs if len(data) % 2 else cells)
    with clear_refusals():
        table = read_typed_rows([row], model(), ReadOptions())
        assert model().predict(table.frame).tolist() in (["no"], ["yes"])
