"""Reporting the progress of batches on their way to a file."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager

from nearkin import progress
from nearkin.files.sources import STANDARD_STREAM, Source


@contextmanager
def watching[Batch: Sized](
    doing: str, batches: Iterable[Batch], target: Source
) -> Iterator[Iterator[Batch]]:
    """There is none on standard output, where a bar would cut through the rows."""

    def counting(batch: Batch) -> Batch:
        advance(len(batch))
        return batch

    with progress.UNHEARD if target == STANDARD_STREAM else progress.task(doing) as advance:
        yield map(counting, batches)
