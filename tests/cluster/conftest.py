import dask
import pytest

from nearkin.cluster import connect, connection


@pytest.fixture(scope="session")
def local_cluster():
    """Two worker processes on loopback, shared by all the tests."""
    with connection.local_cluster(workers=2) as cluster:
        key, certificate = cluster.security.tls_client_key, cluster.security.tls_client_cert
        tls = {"ca-file": certificate, "client.cert": certificate, "client.key": key}
        with dask.config.set({f"distributed.comm.tls.{name}": tls[name] for name in tls}):
            yield cluster


@pytest.fixture
def client(local_cluster):
    with connect(local_cluster.scheduler_address) as client:
        client.wait_for_workers(2, timeout=60)
        yield client
