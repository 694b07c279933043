"""Finding the column that a user means: by its name in any letter case, or by its number."""

import difflib
from collections.abc import Container, Sequence

from nearkin.features.schema import listing
from nearkin.files.options import name_key


def find_column(wanted: str, names: Sequence[str], option: str, source: str) -> str:
    """Its name as the table spells it. `option` and `source` are for the message."""
    alike = [name for name in names if name_key(name) == name_key(" ".join(wanted.split()))]
    if wanted in alike or len(alike) == 1:
        return wanted if wanted in alike else alike[0]
    if (place := place_of(wanted)) is not None and place < len(names):
        return names[place]
    close = alike or difflib.get_close_matches(wanted, names, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"It has {listing(names, most=20)}."
    raise ValueError(f"{source} has no column {wanted!r} for {option}. {advice}")


def place_of(wanted: str) -> int | None:
    """The place, from 0, that a column number stands for."""
    is_number = wanted.isascii() and wanted.isdigit() and len(wanted) < 10
    return int(wanted) - 1 if is_number and int(wanted) else None


def unused_name(name: str, taken: Container[str]) -> str:
    """The name for a column of ours beside the user's."""
    while name in taken:
        name += "_"
    return name
