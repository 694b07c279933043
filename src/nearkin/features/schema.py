"""What each input column is, as decided once from the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

from nearkin.features.levels import NO_LEVELS, Levels


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    ORDERED = "ordered"
    DATE = "date"
    TEXT = "text"
    ID = "id"
    IGNORED = "ignored"


#: The roles that are read as one number for each row.
QUANTITIES = (Role.NUMBER, Role.ORDERED, Role.DATE)
UNUSED = (Role.ID, Role.IGNORED)


@dataclass(frozen=True)
class Column:
    """One input column, with the reason for its role in words fit to print."""

    name: str
    role: Role
    reason: str
    levels: Levels = NO_LEVELS
    date_order: str | None = None  # settles 01/02/2024 where the table to predict does not
    stand_ins: tuple[str, ...] = ()  # the words, in lower case, that mean a blank among its numbers


@dataclass(frozen=True)
class Schema:
    """The shape of the input. Only a frame lists its columns: a matrix may have millions."""

    form: Literal["array", "sparse", "strings", "objects", "frame"]
    width: int
    names: tuple[str, ...] | None = None
    listed: tuple[Column, ...] = ()

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """Every input column, in order."""
        if self.form in ("frame", "objects"):
            return self.listed
        if self.form == "strings":
            return (Column("text", Role.TEXT, "a list of strings"),)
        names = self.names or default_names(self.width)
        return tuple(Column(name, Role.NUMBER, "numbers") for name in names)

    @cached_property
    def quantities(self) -> Sequence[int]:
        """The places of the columns that are read as numbers."""
        return range(self.width) if self.form in ("array", "sparse") else self.places(*QUANTITIES)

    @cached_property
    def categories(self) -> list[int]:
        return self.places(Role.CATEGORY) if self.listed else []

    def with_sorted_levels(self) -> Schema:
        """The schema that one fit would give, after levels were appended."""
        listed = list(self.listed)
        for place in self.categories:
            levels = Levels(tuple(sorted(listed[place].levels.spellings)))
            listed[place] = replace(listed[place], levels=levels)
        return replace(self, listed=tuple(listed))

    def places(self, *roles: Role) -> list[int]:
        """The places of the columns that have any of these roles."""
        return [place for place, column in enumerate(self.columns) if column.role in roles]

    def match(self, names: Sequence[str] | None, width: int) -> dict[int, int]:
        """For each of our columns, its place in another table, which may lack the unused ones."""
        unused = set(self.places(*UNUSED))
        needed = [place for place in range(self.width) if place not in unused]
        if names is None or self.names is None:
            if width == len(needed):
                return {ours: theirs for theirs, ours in enumerate(needed)}
            self.check_width(width)
            return {place: place for place in range(width)}
        matched = match_names(self.names, names)
        if missing := [self.names[place] for place in needed if place not in matched]:
            raise ValueError(
                f"The table lacks {listing(missing)}, which the model was trained on. "
                f"It has {listing(names)}. Add or rename what is missing; cells may be blank."
            )
        return matched

    def check_width(self, width: int) -> None:
        if width != self.width:
            raise ValueError(
                f"X has {width} features, but KNeighborsClassifier is expecting "
                f"{self.width} features as input."
            )


def default_names(width: int) -> list[str]:
    return [f"x{place}" for place in range(width)]


def match_names(wanted: Sequence[str], names: Sequence[str]) -> dict[int, int]:
    """Place in `wanted` -> place in `names`: of that name, else of the only one much like it."""
    exact = {name: place for place, name in enumerate(names)}
    loose: dict[str, list[int]] = {}
    for name in exact.keys() - wanted:
        loose.setdefault(name.strip().casefold(), []).append(exact[name])
    found = ([exact[n]] if n in exact else loose.get(n.strip().casefold(), []) for n in wanted)
    return {ours: theirs[0] for ours, theirs in enumerate(found) if len(theirs) == 1}


def listing(names: Sequence[str], most: int = 8) -> str:
    """`the columns 'a', 'b'`, cut short."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return f"the column{'s' * (len(names) != 1)} {', '.join(map(repr, names[:most]))}{rest}"
