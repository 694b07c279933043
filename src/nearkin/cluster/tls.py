"""TLS on which one broken connection leaves the others alone.

After a broken pipe, Python 3.14 and 3.15 leave the error in OpenSSL's queue for the thread, and
then report it for healthy sockets too. Dask runs all sockets on one thread, so each connection that
closes could take with it another worker, or the client.
"""

import functools
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import Security


def _forgetting_errors[**Arguments, Result](
    method: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    @functools.wraps(method)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return method(*arguments, **options)
        except ssl.SSLError:
            raise  # Python has emptied the queue
        except OSError:
            # `ssl` has no call that empties it, but does so when it refuses a list of ciphers.
            with suppress(ssl.SSLError):
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("")
            raise

    return call


class _Socket(ssl.SSLSocket):
    do_handshake = _forgetting_errors(ssl.SSLSocket.do_handshake)
    recv_into = _forgetting_errors(ssl.SSLSocket.recv_into)
    send = _forgetting_errors(ssl.SSLSocket.send)


class SteadySecurity(Security):  # type: ignore[misc]
    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _on_own_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _on_own_sockets(super().get_listen_args(role))


def _on_own_sockets(arguments: dict[str, Any]) -> dict[str, Any]:
    if context := arguments["ssl_context"]:
        context.sslsocket_class = _Socket
    return arguments
