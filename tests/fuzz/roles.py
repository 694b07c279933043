"""A column of any cells, under any role or none, is refused or leaves each row at 0 from itself."""

import datetime
import decimal

import numpy as np
import polars as pl
from fuzz.outcomes import Choices, clear_refusals

from nearkin.features import FeatureSettings, Role
from nearkin.model import Model
from nearkin.voting import VoteSettings

NAMES = ["a", "id", "zip", "title", "phone", "", "*", " B", "^a$"]
KINDS = [
    [*map(str, range(20)), "007", "1,5", "1.5", "1,234", "$5", "5%", "inf", "?", "", "refused"],
    ["2020-01-31", "31/01/2020", "01/02/2020", "1/31/20", "9999-12-31", "12:30", "soon", "NA"],
    ["yes", "no", " Yes", "true", "é", "e\u0301", "\0", "猫", "one two three four five six"],
    [0, 1, -1, 7, 2**62, -(2**63)],
    [0.0, 1.0, 0.5, -1e150, 1e308, 1e-320, np.nan, np.inf],
    [True, False],
    [datetime.date(2020, 1, 31), datetime.date.min, datetime.date.max],
    [datetime.datetime(2020, 1, 31, tzinfo=datetime.UTC)],
    [datetime.time(12), datetime.time(0)],
    [datetime.timedelta(1), datetime.timedelta(-9)],
    [decimal.Decimal("1.10"), decimal.Decimal("7")],
    [b"a", b"\xff"],
    [[1], []],
]
ROLES = [*Role, "", "Number", [], ["yes", "no"], ["1", 1, 1.0, None], [0, 1, 7], [[1]], 3, None]


def check(data):
    choices = Choices(data)
    name, kind, role = choices.among(NAMES), choices.among(KINDS), choices.among(ROLES)
    key = choices.among([name, name.upper(), 0, -1, 5, "other"])
    is_given, detect_ids, alone = (choices.among([False, True]) for _ in range(3))
    cells = [choices.among(kind), *choices.several([*kind, None], 40)]
    cells += choices.text().split(",") if isinstance(kind[0], str) else []
    series = pl.Series(cells)  # named afterwards, or an older Polars takes `*` for a pattern
    columns = {name: series} if alone else {name: series, "b": np.arange(len(cells)) / 2}
    frame = pl.DataFrame(columns)
    with clear_refusals():
        settings = FeatureSettings(roles={key: role} if is_given else None, detect_ids=detect_ids)
        model = Model.fit(frame, np.arange(len(cells)) % 2, settings, VoteSettings(1))
        assert not model.kneighbors(frame)[0].any()
