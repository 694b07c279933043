"""The disk cache of compiled kernels.

Numba's own cache checks only the defining file, shares one unlocked index among all signatures
and fails on a truncated file. Here each specialisation has a file of its own, named by a digest
of everything that shaped its code, written atomically and checked before it is read. A file
that is missing, damaged or unwritable costs a compile and nothing else.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
from numba.core import serialize
from numba.core.compiler import CompileResult

from nearkin import progress

_PACKAGE = __name__.rpartition(".")[0]
_KERNEL_IMPORT = re.compile(rf"^from ({re.escape(_PACKAGE)}\.\w+) import".encode(), re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_STALE_SECONDS = 90 * 24 * 3600


def cache_folder() -> Path:
    """Where compiled kernels are kept."""
    chosen = os.environ.get("NEARKIN_CACHE_DIR")
    return Path(chosen or platformdirs.user_cache_dir("nearkin")) / "kernels"


class KernelCache:
    """Stands in for the cache object of a Numba dispatcher."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._announcement = contextlib.ExitStack()

    @property
    def cache_path(self) -> Path:
        return cache_folder()

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context)
        with contextlib.suppress(OSError):
            stored = path.read_bytes() if path else b""
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                return CompileResult._rebuild(context, *pickle.loads(payload))
        self._announcement.enter_context(progress.task(progress.COMPILING))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        self._announcement.close()
        path = self._path(signature, result.target_context)
        if path is None or result.library.has_dynamic_globals or _read_sources() != _SOURCES:
            return
        payload = serialize.dumps(result._reduce())
        draft = path.with_name(f"{uuid.uuid4().hex}.draft")
        with contextlib.suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            _clear_stale(path.parent)

    def _path(self, signature: Any, context: Any) -> Path | None:
        """The file for one specialisation, or None if code from outside takes part in it."""
        modules = {self._function.__module__, *_record_modules(signature)}
        if not modules <= _SOURCES.keys():
            return None
        ingredients = (
            [_digest_with_imports(module) for module in sorted(modules)],
            [str(argument) for argument in signature],
            context.codegen().magic_tuple(),
            (sys.version, numba.__version__, llvmlite.__version__),
            (numba.config.BOUNDSCHECK, repr(numba.config.OPT)),
        )
        digest = hashlib.sha256(repr(ingredients).encode()).hexdigest()[:32]
        return cache_folder() / f"{self._function.__name__}-{digest}"


def _record_modules(types: Any) -> Iterator[str]:
    for member in types:
        if isinstance(member, numba.types.BaseNamedTuple):
            yield member.instance_class.__module__
        if isinstance(member, numba.types.BaseTuple):
            yield from _record_modules(member)


def _read_sources() -> dict[str, bytes]:
    files = Path(__file__).parent.glob("*.py")
    return {f"{_PACKAGE}.{path.stem}": path.read_bytes() for path in files}


# An upgrade may replace the files under a running program, whose code is then no longer theirs.
_SOURCES = _read_sources()


@functools.cache
def _digest_with_imports(module: str) -> str:
    source = _SOURCES[module]
    imported = [_digest_with_imports(name.decode()) for name in _KERNEL_IMPORT.findall(source)]
    return hashlib.sha256(source + "".join(imported).encode()).hexdigest()


@functools.cache
def _clear_stale(folder: Path) -> None:
    """Upgrades leave files behind that nothing will ask for again."""
    for path in folder.iterdir():
        status = path.stat()
        if time.time() - max(status.st_atime, status.st_mtime) > _STALE_SECONDS:
            path.unlink(missing_ok=True)
