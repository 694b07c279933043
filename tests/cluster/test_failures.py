"""Workers that die, schedulers that do not answer, and what `local` exposes."""

import os
import signal
import socket
import sys
import threading

import numpy as np
import pandas as pd
import psutil
import pytest
from cluster_data import grid, partitioned
from distributed import Client, Security

from nearkin import KNeighborsClassifier, cluster


def ending_its_worker_once(folder, holders):
    """A step for a partition that kills the first worker to run it, which is one of ours."""

    def step(block):
        if len(block) == 7 and os.getpid() in holders:
            try:
                (folder / "died").touch(exist_ok=False)
            except FileExistsError:
                return block
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    return step


def test_a_worker_that_dies_in_mid_job_changes_nothing(client, tmp_path):
    (X, y), queries = grid(), grid(107, 1)[0]
    whole = KNeighborsClassifier(weights="rank").fit(X, y)
    model = KNeighborsClassifier(weights="rank").fit(partitioned(X, [50] * 12), y)
    assert all(client.has_what().values()), "each worker holds shards that will be lost with it"
    before = set(client.run(os.getpid).values())
    lazy = partitioned(queries, (25, 25, 7, 25, 25))
    lazy = lazy.map_blocks(ending_its_worker_once(tmp_path, before), meta=queries[:0])
    frame = partitioned(pd.DataFrame(queries), (25, 25, 7, 25, 25))

    asked = (model, lazy), (whole, lazy), (model, frame)
    futures = [client.compute(one.predict_proba(rows)) for one, rows in asked]
    shares, copied, framed = client.gather(futures)

    assert (tmp_path / "died").exists() and not before <= set(client.run(os.getpid).values())
    np.testing.assert_allclose(shares, whole.predict_proba(queries), rtol=1e-12)
    np.testing.assert_array_equal(framed, shares)
    np.testing.assert_array_equal(copied, whole.predict_proba(queries))
    np.testing.assert_array_equal(model.kneighbors(queries), whole.kneighbors(queries))


def test_shards_that_were_cancelled_are_made_again(client):
    X, y = grid()
    model = KNeighborsClassifier().fit(partitioned(X), y)
    client.cancel(model.model_.rows.resident.values())
    client.submit(int).result()  # the scheduler's word of the cancelling comes before this
    np.testing.assert_array_equal(model.predict(X), KNeighborsClassifier().fit(X, y).predict(X))


def test_local_listens_on_loopback_only(client):
    processes = [os.getpid(), *client.run(os.getpid).values()]
    sockets = [s for pid in processes for s in psutil.Process(pid).net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_local_admits_no_client_without_its_key(local_cluster):
    certificate = local_cluster.security.tls_client_cert
    others = Security.temporary()
    others.tls_ca_file = certificate
    with pytest.raises(OSError):
        Client(local_cluster.scheduler_address, security=others, timeout=0.5)


def test_local_leaves_this_process_its_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with cluster.connect("local", 1) as client:
        assert set(client.run(os.getenv, "OMP_NUM_THREADS").values()) == {"1"}
        assert "OMP_NUM_THREADS" not in os.environ


def test_a_worker_searches_on_the_threads_that_dask_gave_it(client):
    X = np.random.default_rng(0).normal(size=(60_000, 8))
    model = KNeighborsClassifier(scale="standard").fit(partitioned(X, [30_000] * 2), X[:, 0] > 0)
    model.predict(X[:5_000])

    def own_threads():
        return [t.name for t in threading.enumerate() if t.name.startswith("nearkin")]

    assert not any(client.run(own_threads).values())


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer(listens):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"No Dask scheduler answers at '{address}'"):
            cluster.connect(address, timeout=0.3).__enter__()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match="`dask` extra"):
        cluster.connect("local")
