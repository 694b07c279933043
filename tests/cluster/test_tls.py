import pickle
import select
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest


def connected_pair(security, cleanup):
    calling = security.get_connection_args("worker")["ssl_context"]
    listening = security.get_listen_args("scheduler")["ssl_context"]
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as thread:
        caller = thread.submit(calling.wrap_socket, socket.create_connection(server.getsockname()))
        answerer = listening.wrap_socket(server.accept()[0], server_side=True)
        return cleanup.enter_context(caller.result()), cleanup.enter_context(answerer)


def read(end):
    with suppress(ConnectionError):
        end.recv_into(bytearray(1))


def write(end):
    with pytest.raises(OSError):
        for _ in range(1000):
            end.send(b"x")


@pytest.mark.parametrize("use", [read, write])
@pytest.mark.parametrize("side", [0, 1])
def test_a_broken_connection_leaves_the_others_alone(use, side, local_cluster):
    security = pickle.loads(pickle.dumps(local_cluster.security))  # as a worker gets it
    with ExitStack() as cleanup:
        broken, healthy = connected_pair(security, cleanup), connected_pair(security, cleanup)
        broken[1 - side].shutdown(socket.SHUT_RDWR)
        broken[1 - side].close()
        select.select([broken[side]], [], [])
        use(broken[side])

        healthy[side].setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            healthy[side].recv_into(bytearray(1))
