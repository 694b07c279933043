"""The bundled tables. docs/data.md credits their authors."""

from pathlib import Path

LABEL_COLUMNS = {"iris": "species", "glass": "type", "penguins": "species", "points": "class"}


def path_of(name: str) -> Path:
    """The CSV file of a bundled table."""
    if name not in LABEL_COLUMNS:
        raise ValueError(f"{name!r} is not a bundled table; choose from {', '.join(LABEL_COLUMNS)}")
    return Path(__file__).with_name(f"{name}.csv")
