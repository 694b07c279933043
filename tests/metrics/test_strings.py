import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from search_oracle import distance_table

from nearkin.metrics import Joined, Parts, Strings, make_metric
from nearkin.metrics.strings import LONGEST_STRING

ORACLES = {
    "levenshtein": Levenshtein.distance,
    "normalized_levenshtein": Levenshtein.normalized_distance,
}


def assert_agrees(name, queries, rows):
    points = Strings.of(rows)
    got = distance_table(make_metric(name, points), Strings.of(queries), points)
    assert got.tolist() == [[ORACLES[name](query, row) for row in rows] for query in queries]


@pytest.mark.parametrize("name", ORACLES)
@given(st.lists(st.text("ab\0é語😀", max_size=12) | st.text(), min_size=1, max_size=8))
def test_any_text_agrees_with_rapidfuzz(name, texts):
    assert_agrees(name, texts[::2], texts)


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("letters", [2, 26, 5000])
def test_lengths_around_the_word_size_agree_with_rapidfuzz(name, letters):
    rng = np.random.default_rng(letters)
    texts = [
        "".join(map(chr, 0x4E00 + rng.integers(letters, size=length)))
        for length in (3000, 0, 1, 63, 64, 65, 127, 128, 129, 700)
    ]
    assert_agrees(name, texts, texts + [text[2:] + "x" for text in texts])


def test_only_the_plain_distance_claims_the_triangle_inequality():
    points = Strings.of(["ab", "aba", "ba"])
    assert make_metric("levenshtein", points).triangle
    normalized = make_metric("normalized_levenshtein", points)
    table = distance_table(normalized, points, points)
    assert table[0, 2] > table[0, 1] + table[1, 2]
    assert not normalized.triangle


def test_strings_join_with_numbers():
    numbers, words = np.array([[0.0], [4.0]]), Strings.of(["kitten", "sitting"])
    parts = make_metric("euclidean", numbers), make_metric("levenshtein", words)
    points = Parts((numbers, words))
    assert distance_table(Joined(parts, (1, 1), (2, 2), 2), points, points)[0, 1] == 5


def test_wrong_points_are_refused():
    words = Strings.of(["a", "b" * (LONGEST_STRING + 1)])
    with pytest.raises(ValueError, match=r"row 1 has 200,001 characters"):
        make_metric("levenshtein", words).check(words)
    with pytest.raises(ValueError, match="list of strings"):
        make_metric("levenshtein", words).check(np.eye(2))
    with pytest.raises(ValueError, match="for strings use 'levenshtein'"):
        make_metric("euclidean", words)
