"""Gives each column of a frame its role: the one that the user gave, or else a guess."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from nearkin.cells import blank, date_order
from nearkin.features.frames import as_text, check_readable, spellings_of
from nearkin.features.guesses import MANY_LEVELS, Census, Clues, guess_role
from nearkin.features.levels import BLANK, Levels
from nearkin.features.schema import UNUSED, Column, Role, listing, match_names
from nearkin.features.settings import FeatureSettings, Roles
from nearkin.features.text import is_prose
from nearkin.metrics import EDIT_METRICS
from nearkin.threads import run_all


def assign_roles(
    frame: pl.DataFrame,
    named: bool,
    ordered: set[int],
    settings: FeatureSettings,
    n_jobs: int | None,
    censuses: Mapping[str, Census] | None = None,
) -> tuple[Column, ...]:
    """`censuses` are of whole columns, by name, where `frame` is a sample of the rows."""
    given = given_roles(settings.roles or {}, frame.columns)
    mixed = not all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes)
    wants_text = settings.metric in EDIT_METRICS
    hints = named, settings.detect_ids, wants_text, mixed
    clues = [Clues(cells, *hints, (censuses or {}).get(cells.name)) for cells in frame]

    def assign(place: int) -> Column:
        if place in given:
            return _given_column(clues[place], given[place])
        if place in ordered:
            return _column(clues[place], Role.ORDERED, "an ordered category")
        return _column(clues[place], *guess_role(clues[place]))

    columns = run_all(assign, range(frame.width), n_jobs)
    used = [place for place, column in enumerate(columns) if column.role not in UNUSED]
    # With nothing else to go by, what looked like unique names must be the feature.
    lone = (
        used
        or [
            place
            for place, column in enumerate(columns)
            if column.role == Role.ID
            and place not in given
            and not clues[place].is_named_like_a_key
        ][-1:]
    )
    if len(lone) == 1 and lone[0] not in given:
        columns[lone[0]] = _lone_column(clues[lone[0]], columns[lone[0]])
    if all(column.role in UNUSED for column in columns):
        raise ValueError(
            f"Nothing is left to compare rows by: {listing(frame.columns)} can only be IDs or "
            "ignored. Add a column, or give one of them a role."
        )
    return tuple(columns)


def given_roles(roles: Roles, names: Sequence[str]) -> dict[int, str | Sequence[object]]:
    keys = [
        names[key] if isinstance(key, int) and -len(names) <= key < len(names) else str(key)
        for key in roles
    ]
    places = match_names(keys, names)
    if unknown := [key for place, key in enumerate(keys) if place not in places]:
        raise ValueError(f"There is a role for {listing(unknown)}, but X has {listing(names)}.")
    return {places[place]: role for place, role in enumerate(roles.values())}


def _given_column(clues: Clues, role: str | Sequence[object]) -> Column:
    name = clues.cells.name
    if not isinstance(role, str) and np.iterable(role):
        levels = pl.Series(list(role), strict=False)
        if not levels.dtype.is_nested():
            return Column(name, Role.ORDERED, "as given", _levels(levels))
    if not isinstance(role, str) or role not in tuple(Role):
        raise ValueError(
            f"The role of {name!r} must be one of {', '.join(Role)}, or a list of levels in "
            f"order, not {role!r}."
        )
    if role not in UNUSED:
        check_readable(clues.cells, Role(role))
    return _column(clues, Role(role), "as given")


def _column(clues: Clues, role: Role, reason: str) -> Column:
    cells = clues.cells
    if role in (Role.CATEGORY, Role.ORDERED):
        return Column(cells.name, role, reason, levels_of(role, clues.distinct))
    if role not in (Role.NUMBER, Role.DATE) or cells.dtype != pl.String:
        return Column(cells.name, role, reason)
    if clues.stand_ins:
        reason += f"; {' or '.join(map(repr, clues.stand_ins))} counts as blank"
    order = date_order(cells) if role == Role.DATE else None
    return Column(cells.name, role, reason, date_order=order, stand_ins=clues.stand_ins)


def levels_of(role: Role, distinct: pl.Series) -> Levels:
    """Of a category, or an ordered one, that has these values."""
    if role == Role.ORDERED:
        return _levels(_in_order(distinct))
    return Levels(tuple(sorted(set(spellings_of(distinct)))))


def _levels(in_order: pl.Series) -> Levels:
    return Levels(tuple(level for level in dict.fromkeys(spellings_of(in_order)) if level != BLANK))


def _in_order(distinct: pl.Series) -> pl.Series:
    """In their declared order, or by value if they are numbers."""
    if isinstance(distinct.dtype, pl.Enum):
        return distinct.dtype.categories
    spellings = as_text(distinct).filter(~blank(distinct)).str.strip_chars()
    numbers = spellings.cast(pl.Float64, strict=False)
    if numbers.null_count():
        raise ValueError(
            f"The order of the levels of {distinct.name!r} is unknown. Give them as its role, in "
            "a list from the lowest to the highest."
        )
    return spellings.gather(numbers.arg_sort())


def _lone_column(clues: Clues, column: Column) -> Column:
    """The only feature. Strings are then text, unless they are plainly numbers or a few levels."""
    if clues.cells.dtype != pl.String:
        return (
            Column(column.name, Role.NUMBER, "the only feature")
            if column.role == Role.ID
            else column
        )
    levels = column.levels.spellings
    varied = len(levels) > min(MANY_LEVELS, len(clues.cells) / 2)
    is_text = varied or column.role == Role.ID or is_prose(np.array(levels, object))
    if is_text or clues.wants_text:
        return Column(column.name, Role.TEXT, "the only feature")
    return column
