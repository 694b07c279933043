"""The kinds of data that a metric can measure, and the few things that all of them can do."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.arrays import FEW_VALUES, Array, Ints, frozen, vouch_for
from nearkin.metrics.checks import is_tame
from nearkin.threads import run_spans, spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BYTES_IN_CACHE = 1 << 20


@dataclass(frozen=True, eq=False)
class Strings:
    """Strings as code points, end to end."""

    letters: Array  # uint32
    starts: Ints  # (count + 1,)

    @classmethod
    def of(cls, texts: Sequence[str]) -> Strings:
        starts = np.zeros(len(texts) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=starts[1:])
        encoded = "".join(texts).encode("utf-32-le", "surrogatepass")
        return cls(np.frombuffer(encoded, np.uint32), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: slice | Ints) -> Strings:
        starts, places = gather_runs(self.starts, rows)
        return Strings(self.letters[places], starts)

    def tolist(self) -> list[str]:
        text = self.letters.tobytes().decode("utf-32-le", "surrogatepass")
        return [text[start:stop] for start, stop in itertools.pairwise(self.starts.tolist())]


@dataclass(frozen=True, eq=False)
class Objects:
    """The user's own items, which only the user's own metric can measure."""

    items: Sequence[Any]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, rows: slice | Ints) -> Objects:
        if isinstance(rows, slice):
            return Objects(self.items[rows])
        return Objects([self.items[row] for row in rows.tolist()])


@dataclass(frozen=True, eq=False)
class Parts:
    """Blocks of different kinds side by side, such as numbers and a text column."""

    blocks: tuple[Points, ...]

    def __len__(self) -> int:
        return count(self.blocks[0])

    def __getitem__(self, rows: slice | Ints) -> Parts:
        return Parts(tuple(take(block, rows) for block in self.blocks))


type Points = Array | csr_array | Strings | Objects | Parts
_SIZED = (np.ndarray, Strings, Objects, Parts)


def as_vectors(array: Array, copy: bool) -> Array:
    """Numbers as a C-ordered matrix: float32 where that holds them exactly, else float64."""
    narrow = array.dtype.itemsize <= (4 if array.dtype.kind == "f" else 2)
    dtype = np.float32 if narrow else np.float64
    if not copy and array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    vectors = np.empty(array.shape, dtype)
    if array.size <= FEW_VALUES:
        vectors[:] = array
        return frozen(vectors)
    tame = []

    def copy_and_check(span: slice) -> None:
        source, target = array[span], vectors[span]
        for rows in spans(len(source), _BYTES_IN_CACHE // vectors.strides[0]):
            target[rows] = source[rows]
            tame.append(is_tame(target[rows]))

    run_spans(copy_and_check, len(array), vectors.strides[0] // 4, None)
    own = frozen(vectors)
    if all(tame):
        vouch_for(own)
    return own


def is_sparse(points: Points) -> bool:
    return not isinstance(points, np.ndarray | Strings | Objects | Parts)


def count(points: Points) -> int:
    return len(points) if isinstance(points, _SIZED) else int(points.shape[0])


def take[SomePoints: Points](points: SomePoints, rows: slice | Ints) -> SomePoints:
    if isinstance(points, np.ndarray) and not isinstance(rows, slice):
        return points.take(rows, axis=0)  # type: ignore[return-value]
    return points[rows]  # type: ignore[return-value]


def concatenate(pieces: Sequence[Points]) -> Points:
    first: Any = pieces[0]
    same_kind: Sequence[Any] = pieces
    if len(pieces) == 1:
        return pieces[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(same_kind)
    if isinstance(first, Strings):
        lengths = np.concatenate([[0], *(np.diff(piece.starts) for piece in same_kind)])
        return Strings(np.concatenate([piece.letters for piece in same_kind]), np.cumsum(lengths))
    if isinstance(first, Objects):
        return Objects([item for piece in same_kind for item in piece.items])
    if isinstance(first, Parts):
        blocks = zip(*(piece.blocks for piece in same_kind), strict=True)
        return Parts(tuple(map(concatenate, blocks)))
    from scipy.sparse import vstack

    return vstack(pieces, format="csr")


def gather_runs(starts: Ints, chosen: slice | Ints) -> tuple[Ints, Ints]:
    """For runs stored end to end: the starts of the chosen ones, and where their items lie now."""
    firsts = starts[:-1][chosen]
    lengths = starts[1:][chosen] - firsts
    new_starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=new_starts[1:])
    return new_starts, np.repeat(firsts - new_starts[:-1], lengths) + np.arange(new_starts[-1])
