"""Weka's ARFF: declared columns, then rows that are dense or sparse.

One regular expression splits lines into tokens as Weka does, on commas and spaces outside quotes,
and Polars applies it to a block of lines at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from nearkin.cells import parse_dates
from nearkin.files.java_dates import parse_java_dates
from nearkin.files.streams import Chunks, ChunkStream, split_lines
from nearkin.files.table import Table, distinct_names

_TOKEN = "|".join(
    [
        r"'(?:[^'\\]|\\.)*'",
        r'"(?:[^"\\]|\\.)*"',
        r"%.*",  # a comment
        r"""[{}'"]""",  # a brace, or a quote that is never closed
        r"[^\x00-\x20,{}%]+",
    ]
)
# Those of Java's StreamTokenizer, in order of precedence. Before anything else a backslash goes.
_ESCAPES = {
    **{
        f"\\{code:0{digits}o}": chr(code) for digits in (3, 2, 1) for code in range(8**digits)[:256]
    },
    **{f"\\{key}": char for key, char in zip("abfnrtv\\", "\a\b\f\n\r\t\v\\", strict=True)},
    "\\": "",
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    details: list[str]
    """The levels of a nominal column, or the pattern of a date."""

    @property
    def omitted(self) -> str | None:
        """What a sparse row means by leaving the column out."""
        return {"numeric": "0", "nominal": next(iter(self.details), None)}.get(self.kind)

    def parse(self, text: pl.Series) -> pl.Series:
        if self.kind == "numeric":
            return text.cast(pl.Float64, strict=False)
        if self.kind == "nominal":
            return text.cast(pl.Enum(list(dict.fromkeys(self.details))), strict=False)
        if self.kind == "date":
            return parse_java_dates(text, self.details[0]) if self.details else parse_dates(text)
        return text


def read_arff(chunks: Chunks) -> Iterator[Table]:
    stream = ChunkStream(chunks)
    attributes, first_line = _read_header(stream)
    names = distinct_names(attribute.name for attribute in attributes)
    block = stream.read_block()
    while True:
        lines = split_lines(block)
        tokens = _tokens(lines)
        is_row = tokens.list.len() > 0
        rows = is_row.arg_true().cast(pl.Int64) + first_line
        columns = _columns(tokens.filter(is_row), rows, attributes)
        typed = (_typed(*pair, rows) for pair in zip(attributes, columns, strict=True))
        yield Table(pl.DataFrame(dict(zip(names, typed, strict=True))), rows, declares_text=True)
        first_line += len(lines)
        if not (block := stream.read_block()):
            return


def _tokens(lines: pl.Series) -> pl.Series:
    return lines.str.extract_all(_TOKEN).list.filter(~pl.element().str.starts_with("%"))


def _unquoted(tokens: pl.Series) -> pl.Series:
    is_quoted = tokens.str.contains("^['\"]").fill_null(False)
    if not is_quoted.any():
        return tokens
    inner = tokens.str.slice(1).str.head(-1)
    if inner.str.contains("\\", literal=True).any():
        inner = inner.str.replace_many(_ESCAPES, leftmost=True)
    return inner.zip_with(is_quoted, tokens)


def _read_header(stream: ChunkStream) -> tuple[list[_Attribute], int]:
    """The attributes, and the number of the @data line. The rest of that line is read next."""
    attributes: list[_Attribute] = []
    for number, line in enumerate(stream.text_lines(), 1):
        tokens = [token for token in re.findall(_TOKEN, line) if not token.startswith("%")]
        keyword = tokens[0].lower() if tokens else ""
        if keyword == "@data" and attributes:
            stream.put_back(line.partition(tokens[0])[2].encode())
            return attributes, number
        if keyword == "@attribute":
            attributes.append(_attribute(tokens[1:], number))
        elif keyword not in ("", "@relation"):
            raise ValueError(f"row {number} should start with @attribute, or with @data after them")
    raise ValueError("it has no @data line, so it may be cut short")


def _attribute(tokens: list[str], number: int) -> _Attribute:
    if "'" in tokens or '"' in tokens:
        raise ValueError(f"row {number} has a quote that is never closed")
    has_quotes = any(token[0] in "'\"" for token in tokens)
    words = _unquoted(pl.Series(tokens)).to_list() if has_quotes else tokens
    name, kind, *details = words if len(words) > 1 else ("", "")
    kind = kind.lower()
    if kind == "{" and "}" in tokens[2:]:
        return _Attribute(name, "nominal", details[: tokens[2:].index("}")])
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric", [])
    if kind in ("string", "date"):
        return _Attribute(name, kind, details)
    raise ValueError(
        f"row {number}: an @attribute needs a name and one of numeric, string, date or {{a, b}}"
    )


def _refuse(is_wrong: pl.Series, rows: pl.Series, reason: str) -> None:
    if is_wrong.any():
        raise ValueError(f"row {rows.filter(is_wrong)[0]} {reason}")


def _check_rows(tokens: pl.Series, is_sparse: pl.Series, rows: pl.Series, width: int) -> None:
    counts = tokens.list.len()
    is_open = tokens.list.contains("'") | tokens.list.contains('"')
    _refuse(is_open, rows, "has a quote that is never closed")
    has_weight = tokens.list.slice(1).list.contains("{")
    _refuse(has_weight, rows, "has a weight in braces, which is not supported; remove the weights")
    closings = tokens.list.count_matches("}")
    is_ragged = ~is_sparse & ((counts != width) | (closings > 0))
    _refuse(is_ragged, rows, f"does not have one value for each of {width} columns")
    is_paired = (tokens.list.last() == "}") & (closings == 1) & (counts % 2 == 0)
    _refuse(is_sparse & ~is_paired, rows, "is not a list of {index value, ...} pairs")


def _columns(tokens: pl.Series, rows: pl.Series, attributes: list[_Attribute]) -> list[pl.Series]:
    """Each attribute's cells as text, null where the file has a bare ?."""
    width, is_sparse = len(attributes), tokens.list.first() == "{"
    _check_rows(tokens, is_sparse, rows, width)
    entries = _sparse_entries(tokens, is_sparse, rows, width)
    dense = tokens.zip_with(~is_sparse, tokens.clear(len(tokens)))
    columns = []
    for place, attribute in enumerate(attributes):
        column = dense.list.get(place, null_on_oob=True)
        if (given := entries.get((place,))) is not None:
            column = column.scatter(given["row"], given["token"])
        text = _unquoted(column).set(column.eq_missing("?"), None)
        columns.append(text.set(column.is_null(), attribute.omitted))
    return columns


def _sparse_entries(
    tokens: pl.Series, is_sparse: pl.Series, rows: pl.Series, width: int
) -> dict[tuple[int, ...], pl.DataFrame]:
    """For each column, the rows of the block that give it a value, and their tokens."""
    pairs = pl.col("tokens").list.slice(1, pl.col("tokens").list.len() - 2)
    entries = (
        tokens.to_frame("tokens")
        .with_row_index("row")
        .filter(is_sparse & (tokens.list.len() > 2))
        .select("row", place=pairs.list.gather_every(2), token=pairs.list.gather_every(2, 1))
        .explode("place", "token")
        .with_columns(pl.col("place").cast(pl.UInt32, strict=False))
    )
    is_outside = (entries["place"] >= width).fill_null(True)
    _refuse(is_outside, rows.gather(entries["row"]), f"has an index outside 0 to {width - 1}")
    is_again = ~entries.select(pl.struct("row", "place").is_first_distinct()).to_series()
    _refuse(is_again, rows.gather(entries["row"]), "gives an index twice")
    return entries.partition_by("place", as_dict=True)


def _typed(attribute: _Attribute, text: pl.Series, rows: pl.Series) -> pl.Series:
    values = attribute.parse(text)
    is_wrong = values.is_null() & text.is_not_null()
    if is_wrong.any():
        cell = text.filter(is_wrong)[0][:80]
        reason = f"has {cell!r} in the {attribute.kind} column {attribute.name!r}"
        _refuse(is_wrong, rows, f"{reason}, which its @attribute line does not allow")
    return values.fill_nan(None) if attribute.kind == "numeric" else values
