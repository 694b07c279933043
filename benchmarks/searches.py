"""Fit and predict, for every shape of data, metric, index and weighting."""

import importlib
import os
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from benchmarks import data
from nearkin import KNeighborsClassifier
from nearkin.voting import WEIGHTINGS

CORES = os.process_cpu_count()
BRUTE = ("scikit-learn", "intelex", "faiss")
TREES = ("scikit-learn", "scipy", "pykdtree")
ONLY_SKLEARN = ("scikit-learn",)
# On sparse rows it may be faster without `n_jobs`.
EITHER_SKLEARN = ("scikit-learn", "scikit-learn, one job")


def compiling(job):
    job.compiles = True
    return job


@dataclass
class Search:
    name: str
    make: object
    rows: int
    queries: int
    peers: tuple = BRUTE
    k: int = 5
    classes: int = 10
    settings: dict = field(default_factory=dict)
    peer_settings: dict | None = None

    def contenders(self, forced=()):
        """For each contender, a function that returns the job to time."""
        X, y, Q = data.draw(self.make, self.rows, self.queries, self.classes)

        def ours(**more):
            settings = self.settings | more
            job = compiling(lambda: KNeighborsClassifier(self.k, **settings).fit(X, y).predict(Q))
            return lambda: job

        if forced:
            return {"nearkin": ours(), **{name: ours(algorithm=name) for name in forced}}
        peers = {peer: lambda peer=peer: self._peer_job(peer, X, y, Q) for peer in self.peers}
        return {"nearkin": ours(), **peers}

    def rival_algorithms(self):
        """The forced algorithms that could be the fastest. Trees on wide rows only take long."""
        columns = data.draw(self.make, 10, 0)[0].shape[1]
        return ("brute", "kd_tree", "ball_tree", "cover_tree")[: 4 if columns <= 30 else 1]

    def _peer_job(self, peer, X, y, Q):
        """Libraries that only search are not charged for a vote."""
        settings = self.settings if self.peer_settings is None else self.peer_settings
        metric = settings.get("metric", "euclidean")
        if peer in (*EITHER_SKLEARN, "intelex"):
            module = "sklearnex.neighbors" if peer == "intelex" else "sklearn.neighbors"
            Classifier = importlib.import_module(module).KNeighborsClassifier
            # Threads cost scikit-learn some 10 ms a call, which small jobs never win back.
            n_jobs = CORES if self.rows * self.queries > 5e6 and "one job" not in peer else None
            return lambda: Classifier(self.k, **settings, n_jobs=n_jobs).fit(X, y).predict(Q)
        if peer == "scipy":
            p = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}[metric]
            options = {"balanced_tree": False, "compact_nodes": False}
            return lambda: KDTree(X, **options).query(Q, self.k, p=p, workers=CORES)
        if peer == "pykdtree":
            Tree = importlib.import_module("pykdtree.kdtree").KDTree
            return lambda: Tree(X).query(Q, self.k)
        if peer == "rapidfuzz":
            from rapidfuzz import distance, process

            return lambda: process.cdist(Q, X, scorer=distance.Levenshtein.distance, workers=CORES)
        return _faiss_job(X, Q, self.k, metric)


def _faiss_job(X, Q, k, metric):
    import faiss

    kind = {"manhattan": faiss.METRIC_L1, "chebyshev": faiss.METRIC_Linf}.get(
        metric, faiss.METRIC_L2
    )

    def job():
        rows, queries = (A.astype(np.float32, copy=metric == "cosine") for A in (X, Q))
        if metric == "cosine":
            faiss.normalize_L2(rows)
            faiss.normalize_L2(queries)
        index = faiss.IndexFlat(X.shape[1], kind)
        index.add(rows)
        return index.search(queries, k)

    return job


def _metric(name, make, rows, queries, peers=ONLY_SKLEARN, label=None, **more):
    return Search(
        f"metric/{label or name}", make, rows, queries, peers, settings={"metric": name, **more}
    )


def _index(name, make, label):
    settings = {"algorithm": name}
    peer = {"algorithm": "ball_tree"} if name == "cover_tree" else None
    return Search(
        f"index/{name}-{label}",
        make,
        30_000,
        3_000,
        ONLY_SKLEARN,
        settings=settings,
        peer_settings=peer,
    )


SHAPES = [
    Search("shape/100x4", data.table("iris"), 100, 50, ONLY_SKLEARN),
    Search(
        "shape/breast-cancer", data.table("breast_cancer"), 450, 119, ("scikit-learn", "intelex")
    ),
    Search("shape/digits", data.table("digits"), 1_400, 397),
    Search("shape/5000x10", data.normal(10, np.float64), 5_000, 1_000, (*BRUTE, "pykdtree")),
    Search("shape/1-column", data.uniform(1), 300_000, 100_000, TREES),
    Search("shape/10M-rows", data.uniform(2), 10_000_000, 100_000, TREES[1:]),
    Search("shape/1M-queries", data.normal(4, np.float64), 10_000, 1_000_000, TREES[1:]),
    Search("shape/1-query", data.normal(64), 200_000, 1),
    Search("shape/50-queries", data.normal(64), 200_000, 50),
    Search("shape/300-queries", data.normal(64), 200_000, 300),
    Search("shape/6-columns", data.normal(6, np.float64), 200_000, 20_000, TREES[1:]),
    Search("shape/12-columns", data.uniform(12), 100_000, 10_000, ("intelex", "faiss", "pykdtree")),
    Search("shape/few-rows", data.normal(30), 400, 100_000),
    Search("shape/1000-columns", data.normal(1_000), 20_000, 1_000),
    Search("shape/20000-columns", data.normal(20_000, np.float64), 500, 100),
    Search("shape/k=20-narrow", data.normal(2, np.float64), 200_000, 50_000, TREES[1:], k=20),
    Search("shape/k=1", data.normal(50), 50_000, 5_000, k=1),
    Search("shape/k=100-narrow", data.uniform(3), 100_000, 20_000, TREES, k=100),
    Search("shape/k=500", data.normal(24), 50_000, 2_000, k=500),
    Search("shape/5000-classes", data.normal(20), 50_000, 5_000, classes=5_000),
    Search(
        "data/embeddings-1536",
        data.embeddings(1536),
        20_000,
        2_000,
        k=10,
        settings={"metric": "cosine"},
    ),
    Search("data/embeddings-256", data.embeddings(256), 100_000, 3_000, k=10),
    Search("data/heavy-tails", data.heavy_tailed(24), 60_000, 6_000),
    Search("data/dense-clumps", data.clumps(20), 100_000, 10_000, (*BRUTE, "pykdtree")),
    Search("data/unscaled-table", data.unscaled(20), 100_000, 10_000, (*BRUTE, "pykdtree")),
    Search("data/far-queries", data.drifted(40, 5_000), 60_000, 5_000),
    Search("data/binary", data.binary(100), 50_000, 5_000),
    Search("data/one-hot", data.one_hot(3, 150), 20_000, 2_000),
    Search("data/ratings", data.ratings(6), 200_000, 20_000, TREES),
    Search(
        "data/16-distinct-rows", data.ratings(4, 2), 200_000, 2_000, ("intelex", "faiss", "scipy")
    ),
]

_WIDE, _NARROW, _SETS = data.normal(40, np.float64), data.normal(5, np.float64), data.binary(120)
_CHINESE = "".join(map(chr, range(0x4E00, 0x5A00)))
METRICS = [
    _metric("manhattan", _WIDE, 30_000, 2_000, BRUTE),
    _metric("manhattan", _NARROW, 100_000, 10_000, TREES[:2], "manhattan-narrow"),
    _metric("chebyshev", _WIDE, 30_000, 2_000, BRUTE),
    _metric("minkowski", _WIDE, 10_000, 300, label="minkowski-3", p=3),
    _metric("minkowski", _WIDE, 10_000, 300, label="minkowski-1.5", p=1.5),
    _metric("minkowski", _WIDE, 10_000, 300, label="minkowski-0.5", p=0.5),
    _metric("seuclidean", _WIDE, 20_000, 1_000, metric_params={"V": np.arange(1.0, 41)}),
    _metric("mahalanobis", _WIDE, 5_000, 200, metric_params={"VI": np.eye(40) + 0.1}),
    _metric("haversine", data.places, 100_000, 10_000),
    *(_metric(name, _WIDE, 20_000, 1_000) for name in ("sqeuclidean", "cosine", "correlation")),
    *(_metric(name, _WIDE, 10_000, 1_000) for name in ("canberra", "braycurtis", "nan_euclidean")),
    *(_metric(name, _SETS, 10_000, 1_000) for name in ("hamming", "jaccard", "dice", "yule")),
    _metric("hamming", data.ratings(30), 10_000, 1_000, label="hamming-categories"),
    *(
        _metric(m, data.documents, 20_000, 1_000, EITHER_SKLEARN, f"sparse-{m}")
        for m in ("cosine", "euclidean", "manhattan")
    ),
    Search("metric/sparse-k=200", data.documents, 20_000, 500, EITHER_SKLEARN, k=200),
    _metric("cosine", data.documents, 20_000, 10, label="sparse-10-queries"),
    _metric("levenshtein", data.strings(3, 14), 50_000, 2_000, ("rapidfuzz",), "short-strings"),
    _metric("levenshtein", data.strings(100, 400), 2_000, 200, ("rapidfuzz",), "long-strings"),
    _metric("levenshtein", data.strings(1500, 2500), 100, 10, ("rapidfuzz",), "few-long-strings"),
    _metric("levenshtein", data.strings(60, 60, "ACGT"), 5_000, 500, ("rapidfuzz",), "dna"),
    _metric("levenshtein", data.strings(2, 30, _CHINESE), 20_000, 1_000, ("rapidfuzz",), "chinese"),
    _metric(
        lambda a, b: abs(a - b).sum(), _NARROW, 1_000, 100, label="callable", algorithm="brute"
    ),
]

INDEXES = [
    _index(name, make, label)
    for name in ("brute", "kd_tree", "ball_tree", "cover_tree")
    for label, make in [("narrow", _NARROW), ("clumps", data.clumps(30))]
]

# scikit-learn has only two of the weightings; its 1/d stands in for the others.
VOTES = [
    Search(
        f"weights/{name}",
        _NARROW,
        20_000,
        20_000,
        ONLY_SKLEARN,
        15,
        10,
        {"weights": name},
        {"weights": "distance"},
    )
    for name in WEIGHTINGS
]
