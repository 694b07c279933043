"""Numbers as people write them: 1,234.5 and 1.234,5, $5, 12%, (40), 7 kg.

Plain numbers take one cast. Only the cells that it leaves are matched against the full grammar.
"""

import polars as pl

from nearkin.cells.blanks import AmbiguousCell, blank

_CURRENCY = r"(?:US|[ACR]|HK|NZ)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?"
_UNIT = r"%|zł|元|円|[mk]?g|lbs?|oz|[mck]?m|m[23]|ft|mi|m?[lL]|km/h|mph|°[CF]?|ms|min|kWh?"
_DECORATED = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<prefix>{_CURRENCY})? ?(?P<inner_sign>[-+(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<minus>-)? ?(?P<suffix>{_CURRENCY}|{_UNIT})?(?P<close>\))?$"
)
# The whole part is plain, in groups of three, or in the Indian groups of 12,34,567.
_WELL_FORMED = {
    ".": r"^(?:[0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"
    r"(?:\.[0-9]*)?$",
    ",": r"^(?:[0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,[0-9]+)?$",
}
_EITHER_WAY = r"^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$"
_LOOK_ALIKES = {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
_SAMPLE = 200


def parse_numbers(cells: pl.Series, decimal: str | None = None) -> pl.Series:
    """The cells as Float64: null where blank or not a number. 12% is 0.12.

    `decimal` is "." or ","; without it the column decides. 1.234 alone is read as a program
    would write it, and 1,234 alone raises `AmbiguousCell`.
    """
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64).fill_nan(None)
    cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    if decimal is None and numbers.null_count() > cells.null_count():
        has_commas = cells.filter(numbers.is_null()).str.contains(",", literal=True).any()
        decimal = decimal_mark(cells) if has_commas else "."
        if decimal is None:
            refuse_either_way(cells, marks=",")
    if decimal == ",":
        numbers = cells.str.replace_many({",": ".", ".": ","}).cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        rest = (numbers.is_null() & cells.is_not_null()).arg_true()
        rest = rest.filter(~blank(cells.gather(rest)))
        if len(rest):
            numbers = numbers.scatter(rest, _parse_decorated(cells.gather(rest), decimal or "."))
    return numbers.fill_nan(None)


def number_like(cells: pl.Series) -> pl.Series:
    """Which cells have the shape of a number, whatever the decimal mark: a quick first look."""
    is_plain = cells.cast(pl.Float64, strict=False).is_not_null()
    if not may_be_decorated(cells):
        return is_plain
    return is_plain | _plain(cells).str.contains(_DECORATED).fill_null(False)


def may_be_decorated(cells: pl.Series) -> bool:
    """Whether any cell has digits and is no plain number. If not, no grammar need be compiled."""
    column = pl.lit(cells)
    is_decorated = column.cast(pl.Float64, strict=False).is_null() & column.str.contains(r"\d")
    return bool(pl.select(is_decorated.any()).item())


def decimal_mark(cells: pl.Series) -> str | None:
    """The decimal mark that these cells show, or None if they read equally well with either."""
    for sample in (cells.head(_SAMPLE), cells.slice(_SAMPLE)):
        marked = sample.filter(sample.str.contains_any([".", ","]))
        if marked.is_empty():
            continue
        parts = _parts(marked.unique())
        points, commas = (parts["digits"].str.contains(_WELL_FORMED[mark]).sum() for mark in ".,")
        if points != commas:
            return "." if points > commas else ","
        if parts["prefix"].is_in(["$", "£", "¥", "₹"]).any():
            return "."
    return None


def refuse_either_way(cells: pl.Series, marks: str) -> None:
    """Raise on the first cell like 1,234, whose mark is one of `marks` and could mean either."""
    doubtful = (cells.str.contains(_EITHER_WAY) & cells.str.contains_any(list(marks))).arg_true()
    doubtful = doubtful.filter(_parts(cells.gather(doubtful))["digits"].is_not_null())
    if len(doubtful):
        raise AmbiguousCell(
            f"{cells[doubtful[0]]!r} in column {cells.name!r} may hold a decimal mark or a "
            "thousands separator; give the decimal mark with --decimal . or --decimal ,",
            doubtful[0],
        )


def _plain(cells: pl.Series) -> pl.Series:
    # NFKC turns full-width digits and no-break spaces into plain ones.
    return cells.str.normalize("NFKC").str.replace_many(_LOOK_ALIKES).str.strip_chars()


def _parts(cells: pl.Series) -> pl.DataFrame:
    return _plain(cells).str.extract_groups(_DECORATED).struct.unnest()


def _parse_decorated(cells: pl.Series, decimal: str) -> pl.Series:
    spellings = cells.unique(maintain_order=True)
    digits, inner_sign = pl.col("digits"), pl.col("inner_sign")
    opened = pl.col("open").is_not_null() | inner_sign.eq_missing("(")
    signs = pl.concat_str("open", "sign", "inner_sign", "minus", ignore_nulls=True)
    unit = pl.concat_str("prefix", "suffix", ignore_nulls=True)
    valid = (
        digits.str.contains(_WELL_FORMED[decimal])
        & (opened == pl.col("close").is_not_null())
        & (signs.str.len_bytes() <= 1)
        # 5 kg and 5 lb are not the same number, so a column has one unit.
        & ((unit == "") | (unit == unit.filter(unit != "").first()))
    )
    text = pl.concat_str(
        pl.when(signs.is_in(["-", "("])).then(pl.lit("-")),
        digits.str.replace_all(f"[^0-9{decimal}]", "").str.replace(",", ".", literal=True),
        "exponent",
        # Moving the point keeps 12.3% equal to 0.123, which a division would not.
        pl.when(pl.col("suffix") == "%").then(pl.lit("e-2")),
        ignore_nulls=True,
    )
    values = _parts(spellings).select(pl.when(valid).then(text.cast(pl.Float64, strict=False)))
    return cells.replace_strict(spellings, values.to_series(), return_dtype=pl.Float64)
