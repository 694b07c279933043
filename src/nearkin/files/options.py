"""What a caller can say about a table before it is read. Left alone, each is worked out."""

import io
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

WHITESPACE = " "
_DELIMITER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": WHITESPACE,
    "whitespace": WHITESPACE,
    "none": "\x1f",  # ASCII's unit separator, which nobody types
}
NO_DELIMITER = _DELIMITER_NAMES["none"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `read_table`, and three more for a caller that holds a model."""

    text: Sequence[str | int] = ()
    """Columns to leave as typed: names in any letter case, or positions (-1 is the last)."""
    encoding: str | None = None
    delimiter: str | None = None
    """One character, or "tab", "space" (any run of spaces and tabs) or "none" (one column)."""
    decimal: str | None = None
    date_format: str | None = None
    """Either "dmy", "mdy" or a pattern such as "%Y%m%d"."""
    header: bool | int | None = None
    """Whether a row names the columns, or that row's number, from 1."""
    sheet: str | int | None = None
    """A sheet's name, or its number from 1."""
    table: str | None = None
    query: str | None = None

    columns: Sequence[str] = ()
    """The columns expected, in order. They point out the header, or name the columns of a file
    that has none. Other columns stay text, so nothing in them can stop the read."""
    optional: Sequence[str] = ()
    """Those of `columns` that a file with no header may lack, the likeliest first."""
    keep_text: bool = False
    """Whether to fill `Table.as_typed`."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal is . or , and not {self.decimal!r}")
        if self.date_format not in (None, "dmy", "mdy") and "%" not in str(self.date_format):
            raise ValueError(
                f"--date-format is dmy, mdy or a pattern like %d/%m/%Y, not {self.date_format!r}"
            )
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise ValueError(
                f"--delimiter is one ASCII character, tab, space or none, not {self.delimiter!r}"
            )
        if self.header is not None and self.header is not False and self.header < 1:
            raise ValueError("--header counts rows from 1; for no header, give --no-header")
        if self.table is not None and self.query is not None:
            raise ValueError("give --table or --query, not both")
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except LookupError:
                raise ValueError(
                    f"--encoding {self.encoding!r} is unknown; try utf-8, utf-16, cp1252 or gbk"
                ) from None

    @property
    def separator(self) -> str | None:
        """The character that `delimiter` stands for."""
        if self.delimiter is None:
            return None
        return _DELIMITER_NAMES.get(self.delimiter, self.delimiter)

    def text_columns(self, names: Sequence[str]) -> set[str]:
        """Which of a table's columns are to stay text."""
        keys = {name_key(name) for name in self.text if isinstance(name, str)}
        places = [place for place in self.text if isinstance(place, int)]
        expected = set(map(name_key, self.columns))
        return {names[place] for place in places if -len(names) <= place < len(names)} | {
            name
            for name, key in zip(names, map(name_key, names), strict=True)
            if key in keys or (expected and key not in expected)
        }


def name_key(name: str) -> str:
    """What two spellings of one column name have in common."""
    return unicodedata.normalize("NFC", name.strip()).casefold()
