"""Gives each column of a frame its role, from its type, its values and its name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from nearkin.cells import blank, date_order, parse_dates, parse_numbers
from nearkin.features.frames import spellings_of
from nearkin.features.levels import BLANK, Levels
from nearkin.features.schema import UNUSED, Column, Role, listing, match_names
from nearkin.features.settings import EDIT_METRICS, FeatureSettings, Roles
from nearkin.features.text import is_prose
from nearkin.threads import run_all

# Names are matched as lower-case words with single spaces: "customerID" is "customer id".
_KEY_NAME = re.compile(
    r"(^| )(id|uuid|guid)$|^id |^(key|idx|index|row ?(id|no|num|number)?|unnamed 0|)$"
)
_SERIAL_NAME = re.compile(r"(^| )(no|nr|num|number|key|ref|code|serial|account|phone)$")
_POSTAL_NAME = re.compile(
    r"(^| )(zip|zipcode|postal|postalcode|postcode|post code|pincode|plz)( code)?$"
)
_MEASURE_NAME = re.compile(r"(^| )(year|age|day|week|month|date|time|timestamp|rank)s?( |$)")
_TEXT_NAME = re.compile(r"(^| )(text|word|title|description|comment|review|message|note)s?$")
_MADE_UP_NAME = re.compile(r"column \d+")
_DIGIT_CODE = r"^(0[0-9]+|[0-9]{16,})$"

_SAMPLE = 1000
#: So few rows can all differ by chance.
_FEW_ROWS = 12


@dataclass(frozen=True)
class _Clues:
    """What the whole table says about how to read one column."""

    named: bool
    detect_ids: bool
    mixed: bool


def detect_columns(
    frame: pl.DataFrame,
    named: bool,
    ordered: set[int],
    settings: FeatureSettings,
    n_jobs: int | None,
) -> tuple[Column, ...]:
    given = _given_roles(settings.roles or {}, frame.columns)
    mixed = not all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes)
    clues = _Clues(named, settings.detect_ids, mixed)

    def detect(place: int) -> Column:
        cells = frame.to_series(place)
        if place in given:
            return _given_column(cells, given[place])
        if place in ordered:
            return _column(cells, Role.ORDERED, "an ordered category")
        return _column(cells, *_detect(cells, clues))

    columns = run_all(detect, range(frame.width), n_jobs)
    if (lone := _lone_text(frame, columns, set(given), settings)) is not None:
        columns[lone] = Column(columns[lone].name, Role.TEXT, "the only feature")
    if all(column.role in UNUSED for column in columns):
        raise ValueError(
            f"Nothing is left to compare rows by: {listing(frame.columns)} can only be IDs or "
            "ignored. Add a column, or give one of them a role."
        )
    return tuple(columns)


def _given_roles(roles: Roles, names: Sequence[str]) -> dict[int, str | Sequence[object]]:
    keys = [
        names[key] if isinstance(key, int) and -len(names) <= key < len(names) else str(key)
        for key in roles
    ]
    places = match_names(keys, names)
    if unknown := [key for place, key in enumerate(keys) if place not in places]:
        raise ValueError(f"There is a role for {listing(unknown)}, but X has {listing(names)}.")
    return {places[place]: role for place, role in enumerate(roles.values())}


def _given_column(cells: pl.Series, role: str | Sequence[object]) -> Column:
    if not isinstance(role, str):
        spellings = spellings_of(pl.Series(list(role), strict=False)).unique(maintain_order=True)
        return Column(cells.name, Role.ORDERED, "as given", Levels(tuple(spellings)))
    if role not in tuple(Role):
        raise ValueError(
            f"The role of {cells.name!r} must be one of {', '.join(Role)}, or a list of levels in "
            f"order, not {role!r}."
        )
    return _column(cells, Role(role), "as given")


def _column(cells: pl.Series, role: Role, reason: str) -> Column:
    if role == Role.CATEGORY:
        spellings = spellings_of(cells.unique()).unique().sort()
        return Column(cells.name, role, reason, Levels(tuple(spellings.to_list())))
    if role == Role.ORDERED:
        return Column(cells.name, role, reason, _levels_in_order(cells))
    if role == Role.DATE and cells.dtype == pl.String:
        return Column(cells.name, role, reason, date_order=date_order(cells))
    return Column(cells.name, role, reason)


def _levels_in_order(cells: pl.Series) -> Levels:
    if isinstance(cells.dtype, pl.Enum):
        spellings = spellings_of(cells.dtype.categories).unique(maintain_order=True)
    else:
        spellings = spellings_of(cells.unique()).unique()
        spellings = spellings.filter(~blank(spellings))
        numbers = spellings.cast(pl.Float64, strict=False)
        if numbers.null_count():
            raise ValueError(
                f"The order of the levels of {cells.name!r} is unknown. Give them as its role, in "
                "a list from the lowest to the highest."
            )
        spellings = spellings.gather(numbers.arg_sort())
    return Levels(tuple(spelling for spelling in spellings if spelling != BLANK))


def _detect(cells: pl.Series, clues: _Clues) -> tuple[Role, str]:
    dtype = cells.dtype
    if dtype.is_temporal():
        return Role.DATE, "dates or times"
    if dtype == pl.Boolean:
        return Role.NUMBER, "true or false"
    if dtype.is_numeric():
        return _detect_numbers(cells, clues)
    if dtype in (pl.Categorical, pl.Enum):
        return Role.CATEGORY, "declared a category"
    if dtype not in (pl.String, pl.Null):
        raise ValueError(
            f"Column {cells.name!r} holds {dtype}, which has no distance. Give each of its parts "
            "a column, or give it the role 'ignored'."
        )
    return _detect_strings(cells.cast(pl.String), clues)


def _detect_numbers(cells: pl.Series, clues: _Clues) -> tuple[Role, str]:
    """Only whole numbers under a real name can be anything but a quantity."""
    name = _words(cells.name)
    may_be_code = clues.named and (clues.mixed or clues.detect_ids)
    if not may_be_code or _MADE_UP_NAME.fullmatch(name):
        return Role.NUMBER, "numbers"
    values = cells.drop_nulls().drop_nans()
    if values.is_empty() or not (_is_whole(values.head(_SAMPLE)) and _is_whole(values)):
        return Role.NUMBER, "numbers"
    if _POSTAL_NAME.search(name):
        return Role.CATEGORY, "postal codes"
    if clues.detect_ids and _KEY_NAME.search(name):
        if values.n_unique() > len(values) / 2:
            return Role.ID, "named like a key"
        return Role.CATEGORY, "a key that many rows share"
    if clues.detect_ids and not _MEASURE_NAME.search(name) and _is_serial(values, name):
        return Role.ID, "a different serial number in each row"
    return Role.NUMBER, "numbers"


def _is_whole(values: pl.Series) -> bool:
    return values.dtype.is_integer() or bool((values == values.floor()).all())


def _is_serial(values: pl.Series, name: str) -> bool:
    """Measurements may all differ by chance, but not while they fill half of their range."""
    rows, numbers = len(values), values.cast(pl.Float64).to_numpy()
    low, span = numbers.min(), np.ptp(numbers) + 1
    counts_rows = low in (0, 1) and span == rows > 4 and values.is_sorted()
    packed = rows > 2 * _FEW_ROWS and rows <= span <= 2 * rows
    named = rows > _FEW_ROWS and _SERIAL_NAME.search(name) is not None
    return bool(counts_rows or packed or named) and values.n_unique() == rows


def _detect_strings(cells: pl.Series, clues: _Clues) -> tuple[Role, str]:
    name = _words(cells.name) if clues.named else "unnamed"
    filled = cells.drop_nulls()
    sample = filled.gather_every(1 + len(filled) // _SAMPLE).str.strip_chars()
    sample = sample.filter(~blank(sample))
    if sample.is_empty():
        sample = filled.filter(~blank(filled)).head(_SAMPLE).str.strip_chars()
    if sample.is_empty():
        few = filled.n_unique() + cells.has_nulls() < 2
        return (Role.IGNORED, "all blank") if few else (Role.CATEGORY, "a few values repeat")
    if _POSTAL_NAME.search(name):
        return Role.CATEGORY, "postal codes"
    if not _KEY_NAME.search(name):
        if _mostly(parse_numbers(sample, "."), sample) or _mostly(
            parse_numbers(sample, ","), sample
        ):
            if not filled.str.contains(_DIGIT_CODE).any():
                role, reason = _detect_numbers(parse_numbers(cells).alias(cells.name), clues)
                return role, reason
        elif _mostly(parse_dates(sample, "dmy").fill_null(parse_dates(sample, "mdy")), sample):
            return Role.DATE, "dates"
    return _detect_words(filled.filter(filled != ""), sample, name)


def _mostly(parsed: pl.Series, sample: pl.Series) -> bool:
    """A rare word among many different numbers is a slip. Reading the column will point it out."""
    strays = parsed.null_count()
    return not strays or (strays <= len(sample) / 20 and sample.n_unique() > _FEW_ROWS)


def _detect_words(filled: pl.Series, sample: pl.Series, name: str) -> tuple[Role, str]:
    distinct = filled.n_unique() / len(filled)
    if distinct > 0.5 and _KEY_NAME.search(name):
        return Role.ID, "named like a key"
    if distinct > 0.5 and not name.endswith("name") and is_prose(sample.to_numpy()):
        return Role.TEXT, "prose"
    if distinct > 0.5 and _TEXT_NAME.search(name):
        return Role.TEXT, "short text"
    if distinct >= 0.95 and (len(filled) > _FEW_ROWS or name.endswith("name")):
        return Role.ID, "different in each row"
    return Role.CATEGORY, "values repeat"


def _lone_text(
    frame: pl.DataFrame, columns: list[Column], given: set[int], settings: FeatureSettings
) -> int | None:
    """The place of a column of strings that is all there is to go by, if not a plain category."""
    used = [place for place, column in enumerate(columns) if column.role not in UNUSED]
    keys = [place for place, column in enumerate(columns) if column.role == Role.ID]
    keys = [place for place in keys if not _KEY_NAME.search(_words(columns[place].name))]
    candidates = used or [place for place in keys if place not in given][-1:]
    if len(candidates) != 1 or candidates[0] in given:
        return None
    cells, column = frame.to_series(candidates[0]), columns[candidates[0]]
    if cells.dtype != pl.String:
        return None
    if settings.metric in EDIT_METRICS or column.role == Role.ID:
        return candidates[0]
    varied = len(column.levels) > min(_FEW_ROWS * 4, frame.height / 2)
    return candidates[0] if varied or is_prose(np.array(column.levels.spellings, object)) else None


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"[\W_]+", " ", spaced).strip().lower()
