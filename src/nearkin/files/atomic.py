"""Output that appears whole or not at all, and never in place of an input."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from nearkin.files.sources import STANDARD_STREAM, Source, describe_source, is_url, local_path

_OPEN_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/[0-9]+")
_DESCRIPTORS = Path("/proc/self/fd")


def check_output(target: Source, inputs: Iterable[Source] = ()) -> None:
    """Raise now what `atomic_output` would raise later, before any long work is done."""
    if target == STANDARD_STREAM:
        return
    name, path = describe_source(target), Path(target).expanduser()
    if is_url(target):
        raise ValueError(f"{name}: output goes to a file, not to a URL")
    if path.is_dir():
        raise ValueError(f"{name} is a folder; name a file")
    if _is_stream(path):
        return
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise ValueError(f"{name}: its folder does not exist")
    if any(_would_change(source, path) for source in inputs):
        raise ValueError(f"{name} is an input, or inside one; choose another name for the output")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"{name}: there is no permission to write it")


@contextmanager
def atomic_output(target: Source, inputs: Iterable[Source] = ()) -> Iterator[BinaryIO]:
    """A binary file that replaces `target` if the block succeeds, and leaves no trace if not.

    A replaced file keeps its permissions, and a link keeps pointing at it. `-`, a pipe or a
    device is written directly, since nothing can be renamed over it.
    """
    check_output(target, inputs)
    path = Path(target).expanduser()
    if target == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif _is_stream(path):
        with path.open("ab") as file:
            yield file
    else:
        with _replacing(Path(os.path.realpath(path))) as file:
            yield file


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(6).hex()}.tmp")
    old = path.stat() if path.exists() else None
    try:
        # Nobody may open the draft of a private file.
        with _drafting(draft, 0o666 if old is None else 0o600) as file:
            yield file
        if old is not None:
            with suppress(OSError, AttributeError):  # only where the system and the user may
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # The new name lasts through a power cut only once its folder is on disk too.
    with suppress(OSError), _opened_folder(path.parent) as folder:
        os.fsync(folder)


@contextmanager
def _drafting(draft: Path, mode: int) -> Iterator[BinaryIO]:
    """A new file, on disk once the block ends.

    Where the system allows, it has no name until then, so a killed process leaves nothing.
    """
    nameless = None
    if hasattr(os, "O_TMPFILE") and _DESCRIPTORS.is_dir():
        with suppress(OSError):
            nameless = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    opener = partial(os.open, mode=mode)
    with open(draft if nameless is None else nameless, "xb", opener=opener) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        if nameless is not None:
            with _opened_folder(_DESCRIPTORS) as descriptors:
                os.link(str(nameless), draft, src_dir_fd=descriptors)


@contextmanager
def _opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _is_stream(path: Path) -> bool:
    return bool(_OPEN_DESCRIPTOR.fullmatch(str(path))) or (path.exists() and not path.is_file())


def _would_change(source: Source, output: Path) -> bool:
    path = Path("/dev/stdin") if source == STANDARD_STREAM else local_path(source)
    if path is None or not path.exists():
        return False
    if path.is_dir():
        return output.resolve().is_relative_to(path.resolve())
    return output.exists() and output.samefile(path)
