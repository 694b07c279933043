"""Seeded data of many shapes. Each maker takes a random generator and a number of rows."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.preprocessing import normalize


def uniform(columns):
    return lambda rng, rows: rng.random((rows, columns))


def normal(columns, dtype=np.float32):
    return lambda rng, rows: rng.standard_normal((rows, columns), dtype)


def heavy_tailed(columns):
    return lambda rng, rows: rng.standard_t(1.5, (rows, columns))


def binary(columns, density=0.3):
    return lambda rng, rows: rng.random((rows, columns)) < density


def ratings(columns, levels=5):
    return lambda rng, rows: rng.integers(levels, size=(rows, columns)).astype(float)


def one_hot(columns, levels):
    def make(rng, rows):
        return np.eye(levels)[rng.integers(levels, size=(rows, columns))].reshape(rows, -1)

    return make


def clumps(columns):
    """Clusters whose sizes and spreads differ by orders of magnitude."""

    def make(rng, rows):
        clump = np.minimum(rng.zipf(1.4, rows), 200) - 1
        spreads = 10 ** rng.uniform(-3, 0, (200, 1))
        noise = rng.normal(size=(rows, columns))
        return 5 * rng.normal(size=(200, columns))[clump] + spreads[clump] * noise

    return make


def unscaled(columns):
    """Skewed columns in units that differ by orders of magnitude."""
    return lambda rng, rows: rng.lognormal(size=(rows, columns)) * np.logspace(0, 5, columns)


def drifted(columns, queries):
    """The last rows, which are the queries, lie far off in a column that is otherwise constant."""

    def make(rng, rows):
        values = rng.normal(size=(rows, columns))
        values[:, 0] = 50 * (np.arange(rows) >= rows - queries)
        return values

    return make


def embeddings(columns):
    """Topics, a slowly decaying spectrum and a common direction, as text embeddings have."""

    def make(rng, rows):
        spectrum = (np.arange(1, columns + 1, dtype=np.float32)) ** -0.5
        topics = rng.standard_normal((300, columns), np.float32)[rng.integers(300, size=rows)]
        spread = (0.7 * topics + rng.standard_normal((rows, columns), np.float32)) * spectrum
        return spread.take(rng.permutation(columns), axis=1) + np.float32(0.05)

    return make


def places(rng, rows):
    """(latitude, longitude) in radians, gathered around towns."""
    towns = rng.uniform([-1, -3], [1, 3], (500, 2))
    return towns[rng.integers(500, size=rows)] + rng.normal(0, 0.01, (rows, 2))


def table(name):
    """One of scikit-learn's bundled real tables, shuffled."""
    return lambda rng, rows: rng.permutation(getattr(datasets, f"load_{name}")().data)[:rows]


def documents(rng, rows):
    """TF-IDF-like rows: 60 words each, by Zipf's law over 50,000."""
    frequencies = 1 / np.arange(20, 50_020)
    words = rng.choice(50_000, rows * 60, p=frequencies / frequencies.sum()).astype(np.int32)
    owners = np.repeat(np.arange(rows, dtype=np.int32), 60)
    return normalize(sparse.csr_matrix((np.log(words + 20.0), (owners, words)), (rows, 50_000)))


def strings(shortest, longest, alphabet="abcdefghijklmnopqrstuvwxyz"):
    """Families of strings that differ from their parent in about a fifth of their letters."""

    def make(rng, rows):
        letters = np.array(list(alphabet))
        parents = rng.choice(letters, (rows // 10 + 1, longest))
        lengths = rng.integers(shortest, longest + 1, len(parents))
        family = rng.integers(len(parents), size=rows)
        changed = rng.random((rows, longest)) < 0.2
        grid = np.where(changed, rng.choice(letters, changed.shape), parents[family])
        whole = grid.view(f"U{longest}").ravel().tolist()
        return [text[:length] for text, length in zip(whole, lengths[family], strict=True)]

    return make


def mixed(rng, rows):
    """20 columns: 14 of numbers that share four hidden factors, and 6 of categories."""
    factors = rng.normal(size=(rows, 4))
    numbers = factors @ rng.normal(size=(4, 14)) + rng.normal(0, 0.5, (rows, 14))
    frame = pd.DataFrame(numbers.round(3), columns=[f"number{i}" for i in range(14)])
    for column, levels in enumerate([2, 3, 4, 5, 8, 12]):
        names = np.array([f"level {chr(97 + level)}" for level in range(levels)])
        frame[f"category{column}"] = names[rng.integers(levels, size=rows)]
    return frame


def draw(make, rows, queries, classes=10):
    """Training rows, their labels and queries."""
    rng = np.random.default_rng(2027)
    both = make(rng, rows + queries)
    return both[:rows], rng.integers(classes, size=rows), both[rows:]
