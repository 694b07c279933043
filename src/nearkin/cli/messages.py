"""What goes to standard error: notes, warnings and the reason for a failure."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from nearkin.escaping import printable


def say(message: str) -> None:
    """Control characters are spelled out, since the message may quote a user's cell."""
    with suppress(OSError):
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def note(remarks: Iterable[str]) -> None:
    for remark in remarks:
        say(f"Note: {remark.removesuffix('.')}.")


def fail(message: str, arguments: Iterable[str]) -> None:
    """A message may quote any argument, even a database URL typed in the wrong place."""
    from nearkin.files.sources import describe_source

    for argument in arguments:
        for part in (argument, argument.partition("=")[2]):
            if "://" in part:
                for spelling in (part, repr(part)[1:-1], part.replace("://", ":/")):
                    message = message.replace(spelling, describe_source(part))
    say(f"Error: {message}")


@contextmanager
def relaying_warnings() -> Iterator[None]:
    """A library's warning becomes a note, with no file name or line of code."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *where, **more: note([str(message)])
        yield
