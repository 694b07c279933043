"""How large an input may be. docs/files.md states the same numbers."""

MAX_COLUMNS = 100_000
MAX_CELL_BYTES = 10_000_000
MAX_LINE_BYTES = 64_000_000
MAX_SHEET_CELLS = 200_000_000
# A small compressed file may unpack to anything up to the first; a larger one by the ratio.
FREELY_UNPACKED_BYTES = 256_000_000
MAX_UNPACKING_RATIO = 250


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


def check_unpacking(packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(FREELY_UNPACKED_BYTES, MAX_UNPACKING_RATIO * packed_bytes):
        raise ValueError(
            f"it unpacks to over {MAX_UNPACKING_RATIO} times its size, which is the limit; "
            "if you trust it, unpack it yourself or save it as plain CSV"
        )
