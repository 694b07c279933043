"""Guesses one column's role from its type, its values and its name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from nearkin.arrays import Floats
from nearkin.cells import blank, date_like, number_like, parse_dates, parse_numbers
from nearkin.features.frames import check_readable
from nearkin.features.schema import Role
from nearkin.features.text import is_prose

type Guess = tuple[Role, str]  # with the reason

# Names are matched as lower-case words with single spaces: "customerID" is "customer id".
_KEY_NAME = re.compile(
    r"(^| )((user|customer|patient|item|order|record|row)?id|uuid|guid)$|^id "
    r"|^(key|idx|index|row|row ?(no|num|number|names?)|unnamed 0( \d+)?|)$"
)
_SERIAL_NAME = re.compile(r"(^| )(no|nr|number|key|ref|code|serial|phone)$")
_POSTAL_NAME = re.compile(
    r"(^| )(zip|zipcode|postal|postalcode|postcode|post code|pincode|plz)( code)?$"
)
_MEASURE_NAME = re.compile(
    r"(^| )(year|age|day|week|month|date|time|timestamp|rank|score|count|size|length|height"
    r"|weight|income|salary|price|amount|balance|value)s?( |$)"
)
_TEXT_NAME = re.compile(
    r"(^| )(text|word|title|description|comment|review|message|note|sequence)s?$"
)
_MADE_UP_NAME = re.compile(r"column \d+")
_DIGIT_CODE = r"^(0[0-9]+|[0-9]{16,})$"

_SAMPLE = 1000
#: So few rows can all differ by chance.
_FEW_ROWS = 12
#: Strings with more levels than this may be text, though they repeat.
MANY_LEVELS = 50
#: Among many different numbers, up to so many other spellings do not make a column one of codes.
_FEW_WORDS = 3


class Census(NamedTuple):
    """Of the cells of a column that hold something."""

    filled: int
    different: int


def filled_cells(cells: pl.Series) -> pl.Series:
    cells = cells.drop_nulls()
    if cells.dtype == pl.String:
        return cells.filter(cells != "")
    return cells.drop_nans() if cells.dtype.is_float() else cells


def folded_words(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase()


@dataclass(frozen=True)
class Clues:
    """A column, and what the whole table says about how to read it."""

    cells: pl.Series
    named: bool
    detect_ids: bool
    wants_text: bool  # the metric is an edit distance
    mixed: bool  # some column holds more than numbers
    whole: Census | None = None  # of the whole column, if `cells` are only a sample

    @cached_property
    def name(self) -> str:
        """In lower-case words."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.cells.name)
        return re.sub(r"[\W_]+", " ", spaced).strip().lower()

    @cached_property
    def distinct(self) -> pl.Series:
        return self.cells.unique()

    @cached_property
    def filled(self) -> int:
        return self.whole.filled if self.whole else len(filled_cells(self.cells))

    @cached_property
    def variety(self) -> float:
        """Different values for each filled cell: 1 if none is repeated."""
        different = self.whole.different if self.whole else len(filled_cells(self.distinct))
        return different / self.filled

    @cached_property
    def stand_ins(self) -> tuple[str, ...]:
        """Words that recur among many different numbers, as `refused` does among incomes."""
        words = self.cells.filter(~self.cells.str.contains("[0-9]"))
        if words.is_empty() or self.distinct.str.contains("[0-9]").sum() <= _FEW_ROWS:
            return ()
        words = folded_words(words.filter(~blank(words) & ~number_like(words)))
        recurring = words.filter(words.is_duplicated()).unique().sort()
        return tuple(recurring) if len(recurring) <= _FEW_WORDS else ()

    @property
    def is_a_few_words(self) -> bool:
        """Whether a few strings without digits fill the column: a usual case, quickly seen."""
        if self.whole or not 2 <= len(self.distinct) <= MANY_LEVELS:
            return False
        words = self.distinct.drop_nulls().to_list()
        filled = len(self.cells) - self.cells.null_count()
        return all(words) and 2 * len(words) <= filled and not re.search("[0-9]", "".join(words))

    @property
    def is_named_like_a_key(self) -> bool:
        return _KEY_NAME.search(self.name) is not None


def guess_role(clues: Clues) -> Guess:
    dtype = clues.cells.dtype
    if dtype.is_temporal():
        return Role.DATE, "dates or times"
    if dtype == pl.Boolean:
        return Role.NUMBER, "true or false"
    if dtype.is_numeric():
        return _guess_numbers(clues, clues.cells)
    if dtype in (pl.Categorical, pl.Enum):
        return Role.CATEGORY, "declared a category"
    if dtype == pl.Null or clues.cells.null_count() == len(clues.cells):
        return Role.IGNORED, "all blank"
    check_readable(clues.cells, Role.CATEGORY)
    return _guess_strings(clues)


def _guess_numbers(clues: Clues, numbers: pl.Series) -> Guess:
    """Only whole numbers under a real name can be anything but a quantity."""
    name, quantity = clues.name, (Role.NUMBER, "numbers")
    postal = (clues.mixed or clues.detect_ids) and _POSTAL_NAME.search(name)
    if not (clues.named and (postal or clues.detect_ids)) or _MADE_UP_NAME.fullmatch(name):
        return quantity
    values = numbers.cast(pl.Float64).to_numpy()
    if (values[:_SAMPLE] > np.floor(values[:_SAMPLE])).any():
        return quantity
    values = values[np.isfinite(values)]
    if not len(values) or (values != np.rint(values)).any():
        return quantity
    if postal:
        return Role.CATEGORY, "postal codes"
    if clues.is_named_like_a_key:
        if clues.variety > 0.5:
            return Role.ID, "named like a key"
        return Role.CATEGORY, "a key that many rows share"
    if _may_be_serial(values, clues.filled, name) and clues.variety == 1:
        return Role.ID, "a different serial number in each row"
    return quantity


def _may_be_serial(values: Floats, rows: int, name: str) -> bool:
    """Measurements may all differ by chance, but not while they fill half of their range."""
    span = np.ptp(values) + 1
    counts_rows = values[0] in (0, 1) and span == rows > 4 and (np.diff(values) == 1).all()
    packed = rows > 2 * _FEW_ROWS and len(values) <= span <= 2 * rows
    named = rows > _FEW_ROWS and _SERIAL_NAME.search(name)
    return bool(counts_rows or packed or named) and not _MEASURE_NAME.search(name)


def _guess_strings(clues: Clues) -> Guess:
    if _POSTAL_NAME.search(clues.name):
        return Role.CATEGORY, "postal codes"
    if clues.is_a_few_words:
        return Role.CATEGORY, "values repeat"
    sample = _sample(clues.cells)
    if sample.is_empty():
        if len(clues.distinct) < 2:
            return Role.IGNORED, "all blank"
        return Role.CATEGORY, "values repeat"
    spellings = sample.unique()
    if spellings.str.contains("[0-9]").sum() > len(spellings) / 2:
        if _holds_numbers(clues, sample):
            return _guess_numbers(clues, parse_numbers(clues.cells))
        if date_like(sample).any() and _parses(parse_dates, ("dmy", "mdy"), sample):
            return Role.DATE, "dates"
    return _guess_words(clues, sample)


def _holds_numbers(clues: Clues, sample: pl.Series) -> bool:
    return (
        not clues.is_named_like_a_key
        and number_like(sample).any()
        and _parses(parse_numbers, (".", ","), sample)
        and not clues.cells.str.contains(_DIGIT_CODE).any()
    )


def _sample(cells: pl.Series) -> pl.Series:
    """Some cells that are not blank, from all over the column."""
    for step in (1 + len(cells) // _SAMPLE, 1):
        sample = cells.gather_every(step)
        sample = sample.filter(~blank(sample))
        if len(sample):
            break
    return sample.head(_SAMPLE)


def _parses(
    parse: Callable[[pl.Series, str], pl.Series], styles: tuple[str, ...], sample: pl.Series
) -> bool:
    """Among many different values, words may be rare or of few kinds.

    Reading the column will point out each one that is no stand-in for a blank.
    """
    others = min((sample.filter(parse(sample, style).is_null()) for style in styles), key=len)
    kinds = folded_words(others).n_unique()
    is_varied = sample.n_unique() - others.n_unique() > _FEW_ROWS
    return not kinds or (is_varied and (kinds <= _FEW_WORDS or len(others) <= len(sample) // 20))


def _guess_words(clues: Clues, sample: pl.Series) -> Guess:
    name, filled, variety = clues.name, clues.filled, clues.variety
    if variety > 0.5 and clues.is_named_like_a_key:
        return Role.ID, "named like a key"
    varied = variety > 0.5 or len(clues.distinct) > MANY_LEVELS
    if varied and not name.endswith("name") and is_prose(sample.to_numpy()):
        return Role.TEXT, "prose"
    if variety > 0.5 and (clues.wants_text or _TEXT_NAME.search(name)):
        return Role.TEXT, "short text"
    if variety >= 0.95 and (filled > _FEW_ROWS or name.endswith("name")):
        return Role.ID, "different in each row"
    return Role.CATEGORY, "values repeat" if variety < 1 else "too few rows to tell more"
