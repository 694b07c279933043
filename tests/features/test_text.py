import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
from distances_between import distances, fit
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_distances

WORDS = ["kitten", "sitting", "", "Kitchen", "naïve", "小猫"]
STORIES = [
    "Wheat prices rose as the grain harvest failed, traders said",
    "The bank cut its rate; traders said that the cut was late",
    "Grain exports of 3,000 tonnes left the port on Monday",
    "Café owners said that prices rose on Monday",
]


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_short_strings_are_compared_by_edit_distance(form):
    expected = cdist(WORDS, WORDS, scorer=Levenshtein.distance)
    np.testing.assert_array_equal(distances(form(WORDS)), expected)


def test_prose_is_compared_as_by_scikit_learns_tf_idf():
    queries = ["GRAIN prices, grain prices and barley", "nothing known here", ""]
    vectorizer = TfidfVectorizer(sublinear_tf=True).fit(STORIES)
    expected = cosine_distances(vectorizer.transform(queries), vectorizer.transform(STORIES))
    np.testing.assert_allclose(distances(STORIES, queries), expected)


def test_prose_is_the_same_however_its_accents_and_ligatures_are_typed():
    retyped = [unicodedata.normalize("NFD", text) for text in STORIES]
    assert not distances([*STORIES, "off"], [*retyped, "o\ufb00"]).diagonal().any()


def test_a_column_of_words_is_the_same_however_its_accents_were_saved():
    saved = pl.DataFrame({"word": [unicodedata.normalize("NFD", word) for word in WORDS]})
    np.testing.assert_array_equal(distances(saved), distances(WORDS))


def test_a_missing_first_string_is_empty_like_any_other():
    assert distances([np.nan, "nan", ""]).tolist() == [[0, 3, 0], [3, 0, 3], [0, 3, 0]]


def test_a_text_is_at_zero_from_its_copy_even_if_blank():
    assert not distances([*STORIES, None]).diagonal().any()


def test_chinese_prose_is_split_into_characters():
    stories = ["今年小麦的收成比去年好得多", "银行昨天再次降低了贷款利率"]
    assert fit(stories)[0].metric.name == "cosine"
    assert distances(stories, ["小麦收成"]).argmin() == 0


def test_a_named_metric_overrides_the_choice():
    assert distances(STORIES, metric="levenshtein")[0, 1] == Levenshtein.distance(*STORIES[:2])


def test_text_beside_numbers_adds_like_a_category():
    sizes = np.array([0.0, 1, 2, 4])
    frame = pl.DataFrame({"size": sizes, "word": WORDS[:4], "story": STORIES})
    edits = cdist(WORDS[:4], WORDS[:4], scorer=Levenshtein.normalized_distance, dtype=float)
    angles = cosine_distances(TfidfVectorizer(sublinear_tf=True).fit_transform(STORIES))
    expected = np.sqrt((sizes - sizes[:, None]) ** 2 + 2 * edits**2 + 2 * angles)
    np.testing.assert_allclose(distances(frame, scale=None), expected)


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [([[1.0], [2.0]], "levenshtein", "compares strings"), (WORDS, "chebyshev", "compares numbers")],
)
def test_a_metric_of_the_wrong_kind_is_refused(X, metric, message):
    with pytest.raises(ValueError, match=message):
        fit(X, metric=metric)


def test_an_edit_metric_makes_text_of_names_beside_numbers():
    frame = pl.DataFrame({"id": ["a", "b"], "surname": ["Meyer", "Maier"], "age": [30, 33]})
    assert distances(frame, metric="levenshtein", scale=None)[0, 1] == np.sqrt(2**2 + 3**2)
