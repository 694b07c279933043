"""JSON for many values at once: each function takes columns, and gives a column of JSON texts."""

import json
from collections.abc import Mapping

import polars as pl

from nearkin.arrays import Bools, Ints
from nearkin.present.text import as_json

# JSON allows these as they are, but a terminal would obey them.
_UNSAFE = r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]"
_NATIVE = (pl.Boolean, pl.String, pl.Date, pl.Null)


def records(frame: pl.DataFrame) -> pl.Series:
    """An object for each row."""
    plain = pl.DataFrame([_plain(column) for column in frame])
    texts = plain.to_struct().struct.json_encode()
    if pl.String not in plain.dtypes and all(map(str.isprintable, plain.columns)):
        return texts
    unsafe = texts.filter(texts.str.contains(_UNSAFE)).str.extract_all(_UNSAFE).implode()
    marks = set(unsafe.explode().explode().drop_nulls().unique())
    return texts.str.replace_many({one: json.dumps(one)[1:-1] for one in marks}) if marks else texts


def values(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer() or (column.dtype.is_float() and column.is_finite().all()):
        return column.cast(pl.String).fill_null("null")
    return records(column.to_frame("_")).str.strip_prefix('{"_":').str.strip_suffix("}")


def objects(fields: Mapping[str, pl.Series | str]) -> pl.Series:
    """An object for each row, of fields that are JSON already."""
    pieces: list[pl.Expr] = []
    for name, texts in fields.items():
        pieces += [pl.lit(f'{"," if pieces else "{"}"{name}":'), pl.lit(texts)]
    return pl.select(pl.concat_str([*pieces, pl.lit("}")])).to_series()


def groups(texts: pl.Series, owners: Ints, count: int, brackets: str = "[]") -> pl.Series:
    """For each of `count` owners, its texts in order, with commas between and in the brackets."""
    pairs = pl.DataFrame({"owner": owners, "text": texts}).set_sorted("owner")
    grouped = pairs.group_by("owner", maintain_order=True).agg("text")
    joined = grouped["text"].list.join(",")
    filled = pl.repeat("", count, eager=True).scatter(grouped["owner"], joined)
    opening, closing = map(pl.lit, brackets)
    return pl.select(pl.concat_str(opening, filled, closing)).to_series()


def or_null(texts: pl.Series, present: Bools) -> pl.Series:
    return pl.select(pl.when(pl.Series(present)).then(texts).otherwise(pl.lit("null"))).to_series()


def _plain(column: pl.Series) -> pl.Series:
    """Polars spells these types as `as_json` does."""
    kind = column.dtype
    if kind.is_integer() or kind.is_float() or kind in _NATIVE:
        return column
    if isinstance(kind, pl.Datetime):
        return column.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + "%:z" * bool(kind.time_zone))
    if kind in (pl.Categorical, pl.Enum, pl.Decimal):
        return column.cast(pl.String)
    return pl.Series(column.name, list(map(as_json, column.to_list())), strict=False)
