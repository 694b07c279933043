"""What the DATA argument names: a file, standard input, a bundled table or a database."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from nearkin import datasets
from nearkin.escaping import printable

type Source = str | os.PathLike[str]
STANDARD_STREAM = "-"

_URL = re.compile(r"[A-Za-z][\w+:.-]+://")
_SQLITE_FILE = re.compile(r"sqlite[\w+]*:///(?:file:)?([^?]+)")
# From the user name's colon to the last @, since a password may hold any character.
_PASSWORD = re.compile(r"(:/+[^:/]*:).*@", re.DOTALL)


def is_url(source: Source) -> bool:
    return isinstance(source, str) and _URL.match(source) is not None


def local_path(source: Source) -> Path | None:
    """The file or folder behind a source, whether or not it exists. None for a server or `-`."""
    name = os.fspath(source)
    if is_url(source):
        database = _SQLITE_FILE.match(name)
        return Path(unquote(database[1])).expanduser() if database else None
    if source == STANDARD_STREAM:
        return None
    path = Path(name).expanduser()
    if source in datasets.LABEL_COLUMNS and not path.is_file():
        return datasets.path_of(name)
    return path


def describe_source(source: Source) -> str:
    """A name for the source that is safe to print or store: no password, no control character."""
    if source == STANDARD_STREAM:
        return "standard input"
    name = os.fspath(source)
    if ":/" in name:
        # Drivers take secrets under many names, so none of a URL's parameters is shown.
        name = _PASSWORD.sub(r"\1***@", name, count=1) if _has_user(name) else name
        name = name.partition("?")[0]
    return printable(name)


def _has_user(url: str) -> bool:
    """False where the only @ is among the parameters, as in host:5432/db?password=a@b."""
    address, _, parameters = url.partition("?")
    has_database = address.count("/") > 2
    return "@" in address or not (has_database and re.match(r"\w+=", parameters))
