"""Past memory and past one machine. It needs Linux, and 6 GB of disk for a few minutes.

python -m benchmarks.scale memory    peak memory on one machine
python -m benchmarks.scale cluster   more rows than a worker may hold, on one worker and on two
"""

import argparse
import contextlib
import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

import nearkin

MB = 1e6
COLUMNS, CLASSES, CLUSTERS, K = 32, 10, 100, 5
ROWS_IN_A_PART = 500_000
CHECKED = 5


def blobs(rows: int, columns: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping float32 clusters, the same ones for every seed."""
    centres = np.random.default_rng(0).standard_normal((CLUSTERS, columns), np.float32)
    random = np.random.default_rng([1, seed])
    homes, X = random.integers(CLUSTERS, size=rows), random.standard_normal((rows, columns), "f")
    X += centres[homes]
    return X, homes % CLASSES


def part(rows: int, columns: int, seed: int) -> pl.DataFrame:
    X, y = blobs(rows, columns, seed)
    return pl.DataFrame(X, [f"x{place}" for place in range(columns)]).with_columns(label=y)


def resident(field: str) -> int:
    """Bytes of this process, by a field of its status: VmHWM is the peak, VmRSS the present."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def in_a_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


# One machine


def command_peak(*arguments: object) -> int:
    from nearkin.cli.app import run

    with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
        if run(list(map(str, arguments))):
            raise RuntimeError(f"nearkin {arguments[0]} failed")
    return resident("VmHWM")


def fit_peak(rows: int, columns: int, folder: Path) -> float:
    """As a multiple of the data, which the caller holds in a read-only memory map."""
    X, y = blobs(rows, columns, 0)
    np.save(folder / "X.npy", X)
    X, queries = np.load(folder / "X.npy", mmap_mode="r"), blobs(5_000, columns, 1)[0]
    # This loads the code, and makes the caller's copy resident.
    nearkin.KNeighborsClassifier().fit(X, y).predict(queries)
    Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
    before = resident("VmRSS")
    model = nearkin.KNeighborsClassifier().fit(X, y)
    model.predict(queries)
    peak = resident("VmHWM") - before
    model.save(folder / "large.nkn")
    return peak / X.nbytes


def opening_cost(path: Path, small: Path) -> int:
    """The memory that the model takes beside the pages of its file."""
    nearkin.load(small)
    before = resident("RssAnon")
    model = nearkin.load(path)
    return resident("RssAnon") - before if model.n_samples_fit_ else 0


def memory(options: argparse.Namespace, folder: Path) -> None:
    model, training = folder / "small.nkn", part(10_000, 4, 0)
    nearkin.KNeighborsClassifier().fit(training.drop("label"), training["label"]).save(model)
    for rows in (options.rows // 100, options.rows // 10, options.rows):  # the first compiles
        with (folder / "queries.csv").open("wb") as file:
            for seed, start in enumerate(range(0, rows, ROWS_IN_A_PART)):
                queries = part(min(ROWS_IN_A_PART, rows - start), 4, seed).drop("label")
                queries.write_csv(file, include_header=not start)
        for command, *more in (["predict"], ["explain", "--json"]):
            peak = in_a_new_process(command_peak, command, model, file.name, *more)
            print(f"{command} {rows:>12,} rows: peak {peak / MB:,.0f} MB", flush=True)
    # The first is too small a table for the planner to put memory before speed.
    for values, columns in ((16, 8), (64, 4), (64, 8), (64, 16), (64, 128), (64, 32)):
        rows = values * 1_000_000 // columns
        ratio = in_a_new_process(fit_peak, rows, columns, folder)
        print(f"fit and predict {rows:,} x {columns}: peak {ratio:.2f} x the data", flush=True)
    large = folder / "large.nkn"
    cost = in_a_new_process(opening_cost, large, model)
    print(f"opening a model of {large.stat().st_size / MB:,.0f} MB: {cost / MB:,.0f} MB")


# A cluster


class Run(NamedTuple):
    fit: float
    query: float
    peak: int  # of any worker
    answers: np.ndarray
    rows: np.ndarray  # the neighbours of the first few queries


def on_workers(workers: int, limit: int, source: Path, queries: np.ndarray, spill: Path) -> Run:
    import dask
    import dask.array as da

    from nearkin.cluster import connect

    def warm_up() -> None:
        X, y = blobs(100_000, COLUMNS, 0)
        nearkin.KNeighborsClassifier(K).fit(X, y).predict(queries)

    settings = {"temporary-directory": str(spill)}
    with dask.config.set(settings), connect("local", workers, memory_limit=limit) as client:
        client.run(warm_up)
        few = da.from_array(queries, len(queries) // 4), queries[:, 0] > 0
        nearkin.KNeighborsClassifier(K).fit(*few).predict_proba(queries[:100])
        start = time.perf_counter()
        model = nearkin.KNeighborsClassifier(K).fit(source, "label")
        fitted = time.perf_counter()
        answers = model.predict_proba(queries)
        done = time.perf_counter()
        peak = max(client.run(resident, "VmHWM").values())
        _, rows = model.kneighbors(queries[:CHECKED])
    return Run(fitted - start, done - fitted, peak, answers, rows)


def write_parts(source: Path, rows: int, checked: np.ndarray) -> np.ndarray:
    """Returns the nearest rows of the `checked` queries, by SciPy's distances and a sort."""
    source.mkdir()
    distances, numbers = [], []
    for seed, start in enumerate(range(0, rows, ROWS_IN_A_PART)):
        frame = part(min(ROWS_IN_A_PART, rows - start), COLUMNS, seed)
        frame.write_parquet(source / f"part.{seed}.parquet", compression="uncompressed")
        every = cdist(checked, frame.drop("label").to_numpy(order="c"))
        nearest = every.argpartition(K, axis=1)[:, :K]
        distances.append(np.take_along_axis(every, nearest, axis=1))
        numbers.append(nearest + start)
    best = np.hstack(distances).argsort(axis=1)[:, :K]
    return np.take_along_axis(np.hstack(numbers), best, axis=1)


def cluster(options: argparse.Namespace, folder: Path) -> None:
    rows, source, limit = options.rows, folder / "rows", int(options.limit * MB)
    queries = blobs(options.queries, COLUMNS, 10**6)[0]
    expected = write_parts(source, rows, queries[:CHECKED])
    print(f"{rows:,} x {COLUMNS} float32 rows: {rows * COLUMNS * 4 / MB:,.0f} MB")
    print(f"{len(queries):,} queries, k = {K}; each worker: 1 thread, {limit / MB:,.0f} MB")
    runs = []
    for workers in (1, 2):
        runs.append(run := on_workers(workers, limit, source, queries, folder))
        print(
            f"{workers} worker(s): fit {run.fit:.1f} s, query {run.query:.1f} s, "
            f"largest worker {run.peak / MB:,.0f} MB",
            flush=True,
        )
        if not (
            np.array_equal(run.rows, expected) and np.array_equal(run.answers, runs[0].answers)
        ):
            raise SystemExit("WRONG: the neighbours are not SciPy's, or the two runs differ.")
    one, two = runs
    print(f"Both give the same answers, and SciPy's neighbours for the {CHECKED} queries checked.")
    print(f"Two workers are {(one.fit + one.query) / (two.fit + two.query):.2f} x as fast as one.")
    times = 2 * 10**9 / rows
    print(
        f"ESTIMATE for a billion rows: seconds on two workers x 2 x (10^9 / {rows:,}) / W threads\n"
        f"  fit {two.fit * times:,.0f} / W s; the queries {two.query * times:,.0f} / W s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    one, many = commands.add_parser("memory"), commands.add_parser("cluster")
    one.add_argument("--rows", type=int, default=10_000_000, help="queries, and a tenth as many")
    one.set_defaults(run=memory)
    many.add_argument("--rows", type=int, default=20_000_000)
    many.add_argument("--queries", type=int, default=10_000)
    many.add_argument("--limit", type=float, default=2_000, help="MB for each worker")
    many.set_defaults(run=cluster)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.run(options, Path(folder))


if __name__ == "__main__":
    main()
