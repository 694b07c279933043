"""Text as points: short strings stay strings for edit distance, and prose becomes TF-IDF rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Array, Floats
from nearkin.threads import check_polars_threads

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array

# Chinese and Japanese put no spaces between words, so there each character counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = rf"[{_UNSPACED}]|[\w&&[^{_UNSPACED}]]{{2,}}"


def is_prose(texts: Array) -> bool:
    """Whether these strings are sentences, rather than words, names or sequences."""
    sample = [text[:1000] for text in texts[:: 1 + len(texts) // 500] if text]
    words = sum(len(text.split()) for text in sample)
    ideographs = sum("\u3040" <= letter <= "\u9fff" for text in sample for letter in text[:40])
    return bool(sample) and words + ideographs / 2 >= 4.5 * len(sample)


@dataclass(frozen=True, eq=False)
class TfIdf:
    """(1 + log of a word's count) times its rarity, in rows of length 1.

    One more column marks a text with no known word, which would otherwise have no direction.
    """

    words: tuple[str, ...]
    rarity: Floats

    @classmethod
    def fit(cls, texts: Array) -> TfIdf:
        return cls.of_counts(count_words(texts), len(texts))

    @classmethod
    def of_counts(cls, counts: pl.DataFrame, texts: int) -> TfIdf:
        found = counts.sort("word")
        rarity = 1 + np.log((1 + texts) / (1 + found["count"].to_numpy()))
        return cls(tuple(found["word"].to_list()), rarity)

    def __call__(self, texts: Array) -> csr_array:
        from scipy.sparse import csr_array

        cells = _words(texts).join(self._vocabulary, on="word").group_by("row", "column").len()
        rows, columns, counts = (each.to_numpy() for each in cells.sort("row", "column"))
        values = (1 + np.log(counts)) * self.rarity[columns]
        lengths = np.sqrt(np.bincount(rows, values**2, len(texts)))
        wordless = np.flatnonzero(lengths == 0)
        places = np.r_[rows, wordless], np.r_[columns, np.full(len(wordless), len(self.words))]
        values = np.r_[values / lengths[rows], np.ones(len(wordless))]
        return csr_array((values, places), shape=(len(texts), len(self.words) + 1))

    @cached_property
    def _vocabulary(self) -> pl.DataFrame:
        import polars as pl

        return pl.Series("word", self.words, pl.String).to_frame().with_row_index("column")


def count_words(texts: Array) -> pl.DataFrame:
    """Each `word`, with the `count` of the texts that have it."""
    return _words(texts).unique()["word"].value_counts()


def _words(texts: Array) -> pl.DataFrame:
    """A row for each word of each text."""
    import polars as pl

    check_polars_threads()
    words = pl.Series("word", texts.tolist(), pl.String).str.to_lowercase().str.extract_all(_WORD)
    return words.to_frame().with_row_index("row").explode("word").drop_nulls()
