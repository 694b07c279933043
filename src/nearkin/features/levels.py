"""The levels of a category, and which level another spelling means."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

UNSEEN = -1
BLANK = ""

_WHOLE_NUMBER = re.compile(r"(-?)0*(\d+)(?:\.0*)?")


def _folded(spelling: str) -> str:
    """What stays of a spelling without its case, and with 1, 01 and 1.0 alike."""
    folded = unicodedata.normalize("NFC", spelling).casefold()
    whole = _WHOLE_NUMBER.fullmatch(folded)
    return whole[1] + whole[2] if whole else folded


@dataclass(frozen=True)
class Levels:
    """Spellings without outer spaces. A level's code is its place, and a blank is a level too."""

    spellings: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.spellings)

    def code(self, spelling: str) -> int:
        """The level spelled so, else the only level spelled nearly so, else UNSEEN."""
        exact = self._exact.get(spelling)
        return self._loose.get(_folded(spelling), UNSEEN) if exact is None else exact

    def extended(self, spellings: Iterable[str]) -> Levels:
        """These levels with their codes unchanged, and then the new ones."""
        new = sorted(set(spellings).difference(self._exact))
        return Levels((*self.spellings, *new)) if new else self

    @cached_property
    def dtype(self) -> pl.Enum:
        """Casting text to this gives the codes of exact spellings."""
        import polars as pl

        return pl.Enum(self.spellings)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {spelling: code for code, spelling in enumerate(self.spellings)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        codes: dict[str, int] = {}
        for code, key in enumerate(map(_folded, self.spellings)):
            codes[key] = UNSEEN if key in codes else code
        return codes


NO_LEVELS = Levels(())
