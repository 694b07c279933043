"""Each specialised scan returns what measuring every pair does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from search_oracle import HARD_DATA, distance_table

from nearkin.metrics import Joined, Parts, Strings, as_sparse, count, make_metric
from nearkin.search import TIE_TOLERANCE
from nearkin.search.bit_scan import BitScan
from nearkin.search.edit_scan import EditScan
from nearkin.search.index import Scan
from nearkin.search.joined_scan import JoinedScan
from nearkin.search.lists import gather, least_capacity
from nearkin.search.scans import best_scan
from nearkin.search.sparse_scans import InvertedScan, PartlyInvertedScan

EDITS = ["levenshtein", "normalized_levenshtein"]
SPARSE = ["cosine", "euclidean", "sqeuclidean", "manhattan", "rogerstanimoto"]


def assert_finds_all(kind, name, rows, queries, depths=(1, 7)):
    """Returns the share of the pairs that were measured at the last depth."""
    metric = make_metric(name, rows) if isinstance(name, str) else name
    index, table, measured = kind(rows, metric), distance_table(metric, queries, rows), []
    for k in (min(depth, count(rows)) for depth in depths):
        found, _ = gather(
            lambda collector: measured.append(index.collect(queries, collector)),
            count(queries),
            k,
            least_capacity(count(rows)),
            ties=True,
        )
        for line, start, stop in zip(table, found.starts, found.starts[1:], strict=False):
            order = np.argsort(line, kind="stable")
            tied = order[line[order] <= line[order[k - 1]] * (1 + TIE_TOLERANCE)]
            assert found.rows[start:stop].tolist() == tied.tolist()
            assert found.distances[start:stop].tolist() == line[tied].tolist()
    return measured[-1] / table.size


def random_strings(rng, number, letters, shortest, longest):
    lengths = rng.integers(shortest, longest + 1, number)
    return ["".join(map(chr, 0x4E00 + rng.integers(letters, size=n))) for n in lengths]


def mistyped(rng, texts):
    cuts = rng.integers(1 + np.array([len(text) for text in texts]))
    return [text[:cut] + "x" + text[cut + 2 :] for text, cut in zip(texts, cuts, strict=True)]


@pytest.mark.parametrize("name", EDITS)
@given(st.lists(st.text("abA\0語😀", max_size=20), min_size=2, max_size=150))
def test_any_short_strings(name, texts):
    assert_finds_all(EditScan, name, Strings.of(texts[1:]), Strings.of(texts[::2]))


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize("queries", [1, 75])
@pytest.mark.parametrize(
    ("number", "letters", "shortest", "longest"),
    [(3000, 26, 0, 18), (900, 4, 15, 34), (900, 5000, 0, 9), (70, 1, 250, 600), (70, 900, 0, 2000)],
)
def test_strings_of_many_shapes(name, queries, number, letters, shortest, longest):
    rng = np.random.default_rng(letters)
    rows = random_strings(rng, number, letters, shortest, longest)
    asked = mistyped(rng, rows[:40]) + random_strings(rng, 35, letters, shortest, longest)
    assert_finds_all(EditScan, name, Strings.of(rows), Strings.of(asked[:queries]), (1, 7, 100))


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize("letters", [2, 20])
def test_families_of_long_strings_whose_best_paths_leave_the_diagonal(name, letters):
    rng = np.random.default_rng(letters)

    def descendant(text):
        for piece in random_strings(rng, rng.integers(1, 6), letters, 0, 60):
            cut = rng.choice([0, len(text), rng.integers(len(text) + 1)])
            text = text[:cut] + piece if cut == len(text) else text[:cut] + text[cut + len(piece) :]
            text = piece + text if rng.random() < 0.3 else text
        return text

    texts = [descendant(text) for text in random_strings(rng, 6, letters, 280, 300) * 70]
    for queries in (texts[:3], texts[:96]):
        assert_finds_all(EditScan, name, Strings.of(texts[50:]), Strings.of(queries), (1, 3, 40))


def test_one_string_whose_length_overflows_a_narrow_lane():
    rng = np.random.default_rng(0)
    rows = random_strings(rng, 70, 4, 0, 40)
    texts = Strings.of([*rows, *random_strings(rng, 1, 4, 70_000, 70_000)])
    assert_finds_all(EditScan, "levenshtein", Strings.of(rows), texts)
    assert_finds_all(EditScan, "levenshtein", texts, Strings.of(rows), [71])


def test_letter_counts_rule_out_most_words():
    rng = np.random.default_rng(0)
    rows = random_strings(rng, 5000, 26, 8, 12)
    queries = Strings.of(mistyped(rng, rows[:20]))
    assert assert_finds_all(EditScan, "levenshtein", Strings.of(rows), queries, [1]) < 0.7


@pytest.mark.parametrize("name", SPARSE)
@pytest.mark.parametrize("data", HARD_DATA)
def test_sparse_rows_that_are_hard_on_the_bound(name, data):
    rng = np.random.default_rng(0)
    dense = HARD_DATA[data](rng, (330, 12)) * (rng.random((330, 12)) < 0.5).astype(np.float64)
    if name == "cosine":
        dense = dense[dense.any(axis=1)]
        dense /= np.abs(dense).max() if data in ("tiny", "huge") else 1
    if (name, data) == ("sqeuclidean", "tiny"):
        dense[-1] = 1  # or the whole table is refused
    rows, queries = as_sparse(dense[20:], True), as_sparse(dense[:30], True)
    assert_finds_all(InvertedScan, name, rows, queries)
    assert_finds_all(PartlyInvertedScan, name, rows, queries[:2])


@pytest.mark.parametrize("name", SPARSE)
@pytest.mark.parametrize(("columns", "index_type"), [(900, np.int32), (2**40, np.int64)])
def test_documents_with_hardly_a_word_in_common(name, columns, index_type):
    rng = np.random.default_rng(0)
    words = np.sort(rng.integers(900, size=(400, 2))).ravel() * (columns // 900)
    places = words.astype(index_type), np.arange(0, 801, 2, dtype=index_type)
    rows = as_sparse(csr_array((rng.random(800), *places), shape=(400, columns)), True)
    assert_finds_all(PartlyInvertedScan, name, rows[20:], rows[18:22])
    measured = assert_finds_all(InvertedScan, name, rows[20:], rows[:40])
    assert measured < 0.05 or name in ("cosine", "rogerstanimoto")  # these tie, at no cost


def test_sparse_rows_that_are_all_empty():
    empty, others = csr_array((20, 5)), as_sparse(np.eye(5), True)
    assert_finds_all(InvertedScan, "euclidean", empty, others)
    assert_finds_all(InvertedScan, "manhattan", others, empty)


def joined_rows(numbers, p, words=True, weights=(3, 0, 0.01)):
    """Numbers, three columns of codes that overflow 16 bits, and perhaps a few words."""
    rng = np.random.default_rng(0)
    codes = rng.integers(-1, 4, (len(numbers), 3)) * 2.0**15
    prose = as_sparse(np.eye(9)[rng.integers(9, size=(len(numbers), 2))].sum(axis=1), True)
    parts = [
        (numbers, make_metric("minkowski", numbers, p), 1, p),
        (codes, make_metric("hamming", codes, params={"w": weights}), 6, 1),
        (prose, make_metric("cosine", prose), 2, 1),
    ]
    blocks, metrics, shares, powers = zip(*parts[: 2 + words], strict=True)
    return Parts(blocks), Joined(metrics, shares, powers, p)


@pytest.mark.parametrize(("p", "words"), [(1, False), (2, True)])
@pytest.mark.parametrize("data", HARD_DATA)
def test_numbers_beside_codes_and_prose(data, p, words):
    numbers = HARD_DATA[data](np.random.default_rng(0), (330, 20)).astype(np.float64)
    points, metric = joined_rows(numbers, p, words)
    assert_finds_all(JoinedScan, metric, points[20:], points[:30])


def test_joined_parts_are_scanned_where_the_numbers_alone_rule_out_too_little():
    numbers = np.random.default_rng(0).normal(size=(3000, 2))
    assert best_scan(*joined_rows(1000 * numbers, 2), 1000) is Scan
    points, metric = joined_rows(numbers, 2)
    assert best_scan(points, metric, 1000) is JoinedScan
    assert assert_finds_all(JoinedScan, metric, points, points[:20]) < 0.05


@pytest.mark.parametrize("name", ["hamming", "jaccard", "russellrao", "yule"])
def test_rows_as_sets(name):
    rng = np.random.default_rng(0)
    for columns in (1, 20, 64, 200):
        rows = (rng.random((1500, columns)) < rng.random((1500, 1))).astype(np.float32)
        assert_finds_all(BitScan, name, rows[9:], rows[:21])
        assert_finds_all(BitScan, name, rows[9:], rows[:21] * -2)
        assert_finds_all(BitScan, name, rows[9:] * 3, rows[:21])


@pytest.mark.parametrize(
    ("name", "points", "kind"),
    [
        ("levenshtein", Strings.of(["word"] * 99), EditScan),
        ("cosine", as_sparse(np.eye(99), True), InvertedScan),
        ("chebyshev", as_sparse(np.eye(99), True), Scan),
        ("dice", np.eye(99), BitScan),
        ("hamming", np.eye(99), BitScan),
        ("hamming", 2 * np.eye(99), Scan),
        ("canberra", np.eye(99), Scan),
    ],
)
def test_a_special_scan_is_chosen_once_there_is_enough_to_do(name, points, kind):
    metric = make_metric(name, points)
    assert (best_scan(points, metric, 1), best_scan(points, metric, 1000)) == (Scan, kind)
