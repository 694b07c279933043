"""JSON Lines, and one JSON list of objects.

What Polars refuses goes to Python, which names the line at fault and reads the NaN that it writes.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from nearkin.files.records import flattened, numbered
from nearkin.files.streams import Chunks, ChunkStream, split_lines
from nearkin.files.table import Table

_STARTS_WITH_OBJECT = re.compile(rb"\s*\[\s*\{")


def read_json_lines(chunks: Chunks) -> Iterator[Table]:
    stream, first_line = ChunkStream(chunks), 1
    seen = pl.DataFrame()
    while block := stream.read_block():
        lines = split_lines(block)
        rows = (lines.str.strip_chars() != "").arg_true().cast(pl.Int64) + first_line
        if len(rows):
            frame = flattened(_parse_json_lines(block, first_line, len(rows)))
            # A key that this block never uses is still a column.
            frame = pl.concat([seen, frame], how="diagonal_relaxed")
            seen = pl.DataFrame(schema=dict.fromkeys(frame.columns, pl.Null))
            yield Table(frame, rows)
        first_line += len(lines)


def read_json_array(chunks: Chunks) -> Iterator[Table]:
    content = b"".join(chunks)
    if _STARTS_WITH_OBJECT.match(content):
        with suppress(pl.exceptions.PolarsError):
            return numbered([pl.read_json(io.BytesIO(content), infer_schema_length=None)])
    records = _parse_json(content, 1)
    if not records or not all(isinstance(record, dict) for record in records):
        raise ValueError("it is not a JSON list of objects; write one object for each row")
    return numbered([_frame(records)])


def _parse_json_lines(block: bytes, first_line: int, height: int) -> pl.DataFrame:
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson(io.BytesIO(block), infer_schema_length=None)
        if frame.height == height:
            return frame
    lines = enumerate(block.split(b"\n"), first_line)
    return _frame([_parse_json_line(line, number) for number, line in lines if line.strip()])


def _frame(records: list[dict[str, Any]]) -> pl.DataFrame:
    try:
        return pl.from_dicts(records, infer_schema_length=None, strict=False)
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise ValueError(f"its objects do not form a table: {str(error)[:200]!r}") from None


def _parse_json_line(line: bytes, number: int) -> dict[str, Any]:
    record = _parse_json(line, number)
    if not isinstance(record, dict):
        raise ValueError(f"row {number} is not a JSON object; write one object a line")
    return record


def _parse_json(text: bytes, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        row = first_line + getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "nested too deeply")
        raise ValueError(f"row {row} is not JSON ({reason}); write one object a line") from None
