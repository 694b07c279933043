"""What all the training rows say of their columns and classes, found without gathering them.

Roles are guessed from a sample, which is the same however the rows are partitioned, and from a
census of each whole column that may be a key. Levels and classes come from every row. Rows of
plain numbers need no roles to be read, so the same pass sums them up.
"""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Ints
from nearkin.cluster.partitions import Chunk, Training, count_rows, from_row, naming
from nearkin.cluster.summaries import Blocks, blocks_of, merge_blocks, summary_of, total_of
from nearkin.cluster.tasks import compute, merged, task
from nearkin.features import FeatureSettings, Summary, Table, read_training
from nearkin.features.inputs import read_originals
from nearkin.features.unboxing import is_frame, is_numeric_array, unboxed
from nearkin.voting import Voters, read_voters

SAMPLED_ROWS, _SAMPLED_CELLS, _FEWEST_SAMPLED = 50_000, 1 << 22, 2_000


@dataclass(frozen=True, eq=False)
class Survey:
    training: Training
    sample: Chunk
    table: Table  # the sample, read by the roles and levels of all rows
    outputs: tuple[Voters, ...]  # the classes of all rows and their sizes, with no labels
    voting: list[int]  # for each chunk, its rows of a weight above 0
    plain_summary: Summary | None  # if all cells are numbers, and were read as such

    @classmethod
    def of(cls, training: Training, settings: FeatureSettings) -> Survey:
        if settings.metric == "precomputed":
            raise ValueError("Precomputed distances cannot be sharded. Fit on an array in memory.")
        is_plain = not (settings.roles or settings.detect_ids or callable(settings.metric))
        glances = training.each(_glance, total=len(training), sums=is_plain)
        glance, summary = compute(task(_summed, merged(glances, _merge_glances)))
        sample = Chunk.joined([glance.sample, *glance.witnesses])
        table = read_training(sample.X, settings)
        if table.schema.form == "frame" and len(table) < len(training):
            from nearkin.cluster.columns import settled_schema

            schema = settled_schema(training, sample.X, table, settings)
            table = read_originals(schema, table.originals)
        return cls(training, sample, table, glance.outputs, glance.voting, summary)

    def summary(self) -> Summary | None:
        """Of the number columns, if there are any."""
        schema = self.table.schema
        if not schema.quantities:
            return None
        return self.plain_summary or summary_of(self.training, schema)


class _Glance(NamedTuple):
    sample: Chunk
    #: Rows with a value in a column that the sample leaves blank, lest that be taken for empty.
    witnesses: list[Chunk]
    outputs: tuple[Voters, ...]
    voting: list[int]
    blocks: Blocks  # none unless the rows are plain numbers


def _glance(chunk: Chunk, first_row: int, total: int, sums: bool) -> _Glance:
    rows, width = count_rows(chunk.X), (*getattr(chunk.X, "shape", ())[1:], 1)[0]
    with naming(from_row(first_row)):
        outputs = read_voters(chunk.y, chunk.weights, rows)
    chosen = _sampled(total, width) - first_row
    sample = chunk.take(chosen[(chosen >= 0) & (chosen < rows)])
    voting = [int(outputs[0].sizes.sum())]
    blocks = _plain_blocks(chunk.X, first_row, total) if sums else {}
    return _Glance(
        sample, _witnesses(chunk, sample), tuple(map(without_labels, outputs)), voting, blocks
    )


def _plain_blocks(X: Any, first_row: int, total: int) -> Blocks:
    cells = unboxed(X) if is_frame(X) else X
    is_plain = is_numeric_array(cells) and cells.ndim == 2 and cells.size
    return blocks_of(cells, first_row, total) if is_plain else {}


def _witnesses(chunk: Chunk, sample: Chunk) -> list[Chunk]:
    blank = _first_values(sample.X) < 0
    if not blank.any():
        return []
    firsts = _first_values(chunk.X)[blank]
    return [chunk.take(np.unique(firsts[firsts >= 0]))] if (firsts >= 0).any() else []


def _merge_glances(glances: list[_Glance]) -> _Glance:
    sample = Chunk.joined([glance.sample for glance in glances])
    blank, witnesses = _first_values(sample.X) < 0, []
    for witness in (witness for glance in glances for witness in glance.witnesses):
        if (blank & (shown := _first_values(witness.X) >= 0)).any():
            blank &= ~shown
            witnesses.append(witness)
    each = zip(*(glance.outputs for glance in glances), strict=True)
    outputs = tuple(functools.reduce(Voters.extended, voters) for voters in each)
    voting = [rows for glance in glances for rows in glance.voting]
    parts = [glance.blocks for glance in glances]
    return _Glance(sample, witnesses, outputs, voting, merge_blocks(parts) if all(parts) else {})


def _summed(glance: _Glance) -> tuple[_Glance, Summary | None]:
    """The blocks are too many to send to the client."""
    return glance._replace(blocks={}), total_of(glance.blocks) if glance.blocks else None


def without_labels(voters: Voters) -> Voters:
    return voters.listing(np.empty(0), np.empty(0))


def _sampled(total: int, width: int) -> Ints:
    size = min(total, SAMPLED_ROWS, max(_FEWEST_SAMPLED, _SAMPLED_CELLS // max(1, width)))
    return np.sort(np.random.default_rng(0).choice(total, size, replace=False))


def _first_values(X: Any) -> Ints:
    """For each column of a frame, the first row that is not blank, or -1."""
    if not is_frame(X):
        return np.empty(0, np.int64)
    if hasattr(X, "notna"):
        filled = X.notna().to_numpy(bool)
    else:
        filled = np.stack([cells.is_not_null().to_numpy() for cells in X], axis=1)
    if not len(filled):
        return np.full(X.shape[1], -1)
    return np.where(filled.any(axis=0), filled.argmax(axis=0), -1)
