"""JSON Lines, and one JSON list of objects."""

import io
import json
from collections.abc import Iterator

import polars as pl

from nearkin.files.records import flattened, numbered
from nearkin.files.streams import Chunks, ChunkStream, split_lines
from nearkin.files.table import Table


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
    try:
        frame = pl.read_json(io.BytesIO(b"".join(chunks)), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"it is not a JSON list of objects: {str(error)[:200]!r}") from None
    return numbered([frame])


def _parse_json_lines(block: bytes, first_line: int, height: int) -> pl.DataFrame:
    try:
        frame = pl.read_ndjson(io.BytesIO(block), infer_schema_length=None)
        if frame.height == height:
            return frame
    except pl.exceptions.PolarsError:
        pass
    # Python names the line at fault, and reads the NaN that it writes though JSON has none.
    lines = enumerate(block.split(b"\n"), first_line)
    records = [_parse_json_line(line, number) for number, line in lines if line.strip()]
    try:
        return pl.from_dicts(records, infer_schema_length=None, strict=False)
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise ValueError(f"its objects do not form a table: {str(error)[:200]!r}") from None


def _parse_json_line(line: bytes, number: int) -> dict[str, object]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "nested too deeply")
        raise ValueError(f"row {number} is not JSON ({reason}); write one object a line") from None
    if not isinstance(record, dict):
        raise ValueError(f"row {number} is not a JSON object; write one object a line")
    return record
