"""Long work reports here, and whoever wants to show it listens. By default nobody does."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

type Advance = Callable[[int], None]
type Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

COMPILING = "Compiling for this processor, once"

UNHEARD: AbstractContextManager[Advance] = nullcontext(lambda steps: None)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce work of `total` steps. Any thread may call the function that this yields."""
    listener = _listener.get()
    return listener(description, total) if listener else UNHEARD


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Hand every task that starts inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
