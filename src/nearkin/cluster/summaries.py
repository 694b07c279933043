"""The summary of the number columns, from all partitions.

Distances that are equal on paper differ in their last bits, and those bits order the neighbours. So
the summary is added up in the very blocks of rows that one machine would use, and agrees with it
bit for bit.
"""

from typing import NamedTuple, cast

import numpy as np

from nearkin.arrays import Array
from nearkin.cluster.partitions import Chunk, Training, read_chunk
from nearkin.cluster.tasks import compute, constant, merged, task
from nearkin.features import Schema, Summary
from nearkin.features.summary import row_blocks


class _Unfinished(NamedTuple):
    numbers: Array
    size: int


#: By the first row of each block: its summary, or those of its rows that have been met so far.
type Blocks = dict[int, Summary | _Unfinished]


def summary_of(training: Training, schema: Schema) -> Summary:
    """In a pass of its own over the rows."""
    parts = training.each(_read_blocks, constant(schema), total=len(training))
    summary: Summary = compute(task(total_of, merged(parts, merge_blocks)))
    return summary


def blocks_of(numbers: Array, first_row: int, total: int) -> Blocks:
    """`numbers` are some consecutive rows of the `total`."""
    return {
        block.start: _finished(
            numbers[max(0, block.start - first_row) : block.stop - first_row],
            block.stop - block.start,
        )
        for block in row_blocks(total, numbers.shape[1])
        if block.start < first_row + len(numbers) and first_row < block.stop
    }


def merge_blocks(parts: list[Blocks]) -> Blocks:
    blocks: Blocks = {}
    for start, block in (item for part in parts for item in part.items()):
        before = blocks.get(start)
        if isinstance(before, _Unfinished) and isinstance(block, _Unfinished):
            block = _finished(np.concatenate([before.numbers, block.numbers]), block.size)
        blocks[start] = block
    return blocks


def total_of(blocks: Blocks) -> Summary:
    """The blocks are those of all rows, so each is finished."""
    return Summary.merge(cast(list[Summary], list(blocks.values())))


def _read_blocks(chunk: Chunk, schema: Schema, first_row: int, total: int) -> Blocks:
    numbers = read_chunk(chunk, schema, first_row).numbers
    if isinstance(numbers, np.ndarray):
        return blocks_of(numbers, first_row, total)
    return {first_row: Summary.of(numbers)}


def _finished(numbers: Array, size: int) -> Summary | _Unfinished:
    return Summary.of(numbers, 1) if len(numbers) == size else _Unfinished(numbers.copy(), size)
