"""Text as points: short strings stay strings for edit distance, and prose becomes TF-IDF rows."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nearkin.arrays import Array, Floats, Ints
from nearkin.threads import check_polars_threads

if TYPE_CHECKING:
    import polars as pl
    from scipy.sparse import csr_array

# Chinese and Japanese put no spaces between words, so there each character counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = rf"[{_UNSPACED}]|[\w&&[^{_UNSPACED}]]{{2,}}"
_IDEOGRAPH = re.compile("[\u3040-\u9fff]")


def is_prose(texts: Array) -> bool:
    """Whether these strings are sentences, rather than words, names or sequences."""
    sample = [text[:1000] for text in texts[:: 1 + len(texts) // 500] if text]
    words = len(" ".join(sample).split())
    ideographs = len(_IDEOGRAPH.findall("".join(text[:40] for text in sample)))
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

        rows, columns, counts = _tally(_words(texts), self._vocabulary)
        values = (1 + np.log(counts)) * self.rarity[columns]
        lengths = np.sqrt(np.bincount(rows, values**2, len(texts)))
        wordless = np.flatnonzero(lengths == 0)
        places = np.r_[rows, wordless], np.r_[columns, np.full(len(wordless), len(self.words))]
        values = np.r_[values / lengths[rows], np.ones(len(wordless))]
        return csr_array((values, places), shape=(len(texts), len(self.words) + 1))

    @cached_property
    def _vocabulary(self) -> pl.Enum:
        import polars as pl

        return pl.Enum(self.words)


def count_words(texts: Array) -> pl.DataFrame:
    """Each `word`, with the `count` of the texts that have it."""
    import polars as pl

    words = _words(texts)
    distinct = words["word"].unique()
    _, columns, _ = _tally(words, pl.Enum(distinct))
    return pl.DataFrame({"word": distinct, "count": np.bincount(columns, minlength=len(distinct))})


def _words(texts: Array) -> pl.DataFrame:
    """A row for each word of each text. An accent or a ligature may be typed in either way."""
    import polars as pl

    check_polars_threads()
    normal = pl.Series("word", [unicodedata.normalize("NFKC", text) for text in texts], pl.String)
    words = normal.str.to_lowercase().str.extract_all(_WORD)
    return words.to_frame().with_row_index("row").explode("word").drop_nulls()


def _tally(words: pl.DataFrame, vocabulary: pl.Enum) -> tuple[Ints, Ints, Ints]:
    """Rows, places in the vocabulary, and how often each row has each word; all in order."""
    known = words.cast({"word": vocabulary}, strict=False).drop_nulls()
    rows, columns = (cells.to_physical().to_numpy().astype(np.int64) for cells in known)
    keys, counts = np.unique(rows << 32 | columns, return_counts=True)
    return keys >> 32, keys & 0xFFFFFFFF, counts
