"""Reporting the progress of batches on their way to a file."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from nearkin import progress
from nearkin.files.sources import STANDARD_STREAM, Source

_Batch = TypeVar("_Batch", bound=Sized)


@contextmanager
def watching(doing: str, batches: Iterable[_Batch], target: Source) -> Iterator[Iterator[_Batch]]:
    """There is none on standard output, where a bar would cut through the rows."""

    def counting(batch: _Batch) -> _Batch:
        advance(len(batch))
        return batch

    with progress.UNHEARD if target == STANDARD_STREAM else progress.task(doing) as advance:
        yield map(counting, batches)
