import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from distances_between import distances, fit

N = 200
RNG = np.random.default_rng(0)
WORDS = ["".join(RNG.choice(list("abcdefgh"), 8)) for _ in range(N)]
SENTENCES = [" ".join(RNG.choice(WORDS, 9)) for _ in range(N)]
AGES = RNG.integers(18, 80, N)
DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(int(day)) for day in RNG.permutation(N)]


def role(name, cells, frame=pl.DataFrame, **settings):
    features, _ = fit(frame({name: cells, "other": RNG.normal(size=len(cells))}), **settings)
    assert features.columns[0].reason
    return features.columns[0].role


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("id", RNG.permutation(10**6)[:N], "id"),
        ("customerID", np.arange(N) * 7.0, "id"),
        ("Unnamed: 0", np.arange(N), "id"),
        ("rownames", np.arange(N) * 9, "id"),
        ("Unnamed: 0.1", np.arange(N) * 9, "id"),
        ("loan", RNG.permutation(N) + 10_000, "id"),
        ("account_no", RNG.permutation(10**6)[:N], "id"),
        ("applicant", WORDS, "id"),
        ("store_id", RNG.integers(5, size=N), "category"),
        ("income", RNG.permutation(10**5)[:N], "number"),
        ("income", np.sort(RNG.permutation(10**5)[:N]), "number"),
        ("height", np.sort(RNG.normal(size=N)), "number"),
        ("year", np.arange(1800, 1800 + N), "number"),
        ("paid", RNG.permutation(10**5)[:N], "number"),
        ("index", RNG.normal(size=N), "number"),
        ("column_1", np.arange(N), "number"),
        ("age", ["?", *map(str, AGES[1:])], "number"),
        ("price", [f"${age},000.50" for age in AGES], "number"),
        ("member", AGES > 40, "number"),
        ("zip", RNG.choice([10115, 80331, 20095], N), "category"),
        ("Postal Code", RNG.choice(["10115", "80331"], N).tolist(), "category"),
        ("branch", RNG.choice(["007", "120"], N).tolist(), "category"),
        ("region", RNG.choice(["NA", "EU", "None"], N).tolist(), "category"),
        ("opened", DAYS, "date"),
        ("opened", [day.strftime("%d/%m/%Y") for day in DAYS], "date"),
        ("story", SENTENCES, "text"),
        ("title", WORDS, "text"),
        ("nothing", [None] * N, "ignored"),
    ],
)
def test_detected_roles(frame, name, cells, expected):
    assert role(name, cells, frame, detect_ids=True) == expected


@pytest.mark.parametrize("name", ["id", "zip"])
def test_an_all_numeric_frame_keeps_every_column_as_it_is(name):
    frame = pd.DataFrame({name: np.arange(N), "age": AGES})
    np.testing.assert_array_equal(fit(frame)[1], frame.to_numpy())


def test_ids_are_not_sought_in_unnamed_columns():
    rows = np.c_[np.arange(N), AGES]
    for X in (rows, pd.DataFrame(rows)):
        np.testing.assert_array_equal(fit(X, detect_ids=True)[1], rows)


def test_unique_names_identify_rows_and_enter_no_distance():
    features, points = fit(pd.DataFrame({"who": WORDS, "age": AGES}))
    assert features.ids.tolist() == WORDS
    np.testing.assert_array_equal(points, AGES[:, None])


def test_a_lone_text_column_is_the_feature():
    features, _ = fit(pl.DataFrame({"id": range(N), "name": WORDS}), detect_ids=True)
    assert [column.role for column in features.columns] == ["id", "text"]
    assert features.metric.name == "levenshtein"


def test_na_and_none_are_levels_apart_from_a_blank():
    found = distances(pl.DataFrame({"a": ["NA", "None", None, "x"] * 2, "b": 0}))
    np.testing.assert_allclose(found[:4, :4] ** 2, 2 - 2 * np.eye(4))


def test_a_stray_word_among_numbers_is_pointed_out():
    cells = [*map(str, AGES[:6]), "fourty", *map(str, AGES[7:])]
    with pytest.raises(ValueError, match="Row 7, column 'age': 'fourty' is not a number"):
        role("age", cells)
    assert role("age", cells, roles={"age": "category"}) == "category"


@pytest.mark.parametrize("word", ["unknown", "Refused"])
@pytest.mark.parametrize("repeats", [2, 10, 300])
@pytest.mark.parametrize("spelling", ["{}", "{}.5", "19{}-01-31"])
def test_a_recurring_word_among_numbers_or_dates_is_a_blank(word, repeats, spelling):
    values = [spelling.format(age) for age in range(20, 80)]
    worded, clean = (pl.DataFrame({"age": values + [gap] * repeats}) for gap in (word, None))
    (features, points), (_, expected) = fit(worded), fit(clean)
    np.testing.assert_array_equal(points, expected)
    query = pl.DataFrame({"age": [f" {word.upper()}", None, values[0]]})
    np.testing.assert_array_equal(features.transform(query), expected[[-1, -1, 0]])


def test_the_reason_names_the_words_that_count_as_blank():
    cells = [*map(str, range(20, 80)), *["refused"] * 9]
    (column,) = fit(pl.DataFrame({"age": cells}))[0].columns
    assert column.reason == "numbers; 'refused' counts as blank"


def test_a_bound_among_numbers_is_pointed_out_however_often_it_comes():
    with pytest.raises(ValueError, match="Row 61, column 'age': '<20' is not a number"):
        role("age", [*map(str, range(20, 80)), *["<20"] * 30])


def test_codes_of_which_some_are_digits_stay_a_category():
    assert role("ward", [*map(str, range(20)), "1a", "1b", "2a", "2b", "ICU"] * 4) == "category"


@pytest.mark.parametrize("cell", [[1], b"\xff", datetime.timedelta(1)])
@pytest.mark.parametrize("given", ["number", "category", "text"])
def test_a_type_that_cannot_take_its_role_is_refused(cell, given):
    odd, settings = pl.DataFrame({"a": [cell]}), {"roles": {"a": given}}
    with pytest.raises(ValueError, match="Column 'a' holds"):
        fit(odd, **settings)
    with pytest.raises(ValueError, match="Column 'a' holds"):
        fit(pl.DataFrame({"a": ["1"]}), **settings)[0].transform(odd)


def test_roles_by_name_in_any_case_or_by_place():
    assert role("Age", AGES, roles={"age": "ignored"}) == "ignored"
    assert role("Age", AGES, roles={0: "id"}) == "id"
    assert fit([[1, 5], [2, 6]], roles={1: "category"})[0].columns[1].role == "category"


def test_ordered_levels_are_evenly_spaced():
    order, sizes = ["S", "M", "L"], ["L", "S", "M"]
    declared = pd.DataFrame({"size": pd.Categorical(sizes, order, ordered=True)})
    assert distances(declared, scale=None)[0].tolist() == [0, 2, 1]
    given = distances(pl.DataFrame({"size": sizes}), scale=None, roles={"size": order})
    assert given[0].tolist() == [0, 2, 1]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"weight": "id"}, "role for the column 'weight'"),
        ({"size": "colour"}, "must be one of number"),
        ({"size": "ordered"}, "order of the levels"),
        ({"size": ["S", "M"]}, "holds 'L', which its list"),
        ({"size": "ignored"}, "Nothing is left"),
    ],
)
def test_bad_roles(roles, message):
    with pytest.raises(ValueError, match=message):
        fit(pl.DataFrame({"size": ["S", "M", "L"]}), roles=roles)
