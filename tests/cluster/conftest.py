import pytest

from nearkin.cluster import connect, connection


@pytest.fixture(scope="session")
def local_cluster():
    """Two worker processes on loopback, shared by all the tests."""
    with connection.local_cluster(workers=2) as cluster:
        yield cluster


@pytest.fixture
def client(local_cluster):
    with connect(local_cluster.scheduler_address) as client:
        client.wait_for_workers(2, timeout=60)
        yield client
