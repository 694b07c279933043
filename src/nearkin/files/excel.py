"""Workbooks (.xlsx, .xlsb, .xls, .ods), read through fastexcel as a grid of text."""

import io
import re
import zipfile
from collections.abc import Iterator

import fastexcel
import polars as pl

from nearkin.files.grid import tidy_batches
from nearkin.files.layout import HEAD_ROWS, find_layout
from nearkin.files.limits import MAX_SHEET_CELLS
from nearkin.files.options import ReadOptions, name_key
from nearkin.files.table import Table
from nearkin.files.unpacking import ZIP_MAGIC

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')


def read_excel(content: bytes, options: ReadOptions) -> Iterator[Table]:
    if content.startswith(ZIP_MAGIC):
        _check_extent(content)
    try:
        workbook = fastexcel.read_excel(content)
        name, grid = _choose_sheet(workbook, options.sheet)
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"it is damaged, locked or not a workbook ({reason})") from None
    head = [[(cell or "").strip() for cell in row] for row in grid.head(HEAD_ROWS).rows()]
    layout = find_layout(head, options)
    body = Table.numbered(grid.slice(layout.first_data), layout.first_data + 1)
    if options.sheet is None and len(workbook.sheet_names) > 1:
        body = body.noting(f"read only the sheet {name!r}; choose another with --sheet")
    return tidy_batches([body], layout, options)


def _check_extent(content: bytes) -> None:
    """A sheet is held as a full rectangle, so one cell in its far corner would fill the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with archive.open(name) as sheet:
                corner = _LAST_CELL.search(sheet.read(4096))
            if corner is None:
                continue
            width = sum(26**i * (letter - 64) for i, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > MAX_SHEET_CELLS:
                raise ValueError(
                    f"a sheet reaches cell {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells; delete the rows and columns beyond the table"
                )


def _choose_sheet(
    workbook: fastexcel.ExcelReader, wanted: str | int | None
) -> tuple[str, pl.DataFrame]:
    names = workbook.sheet_names
    if wanted is None:
        sheet = _first_table(workbook)
        return sheet.name, _grid(workbook, sheet)
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    found = (numbered | {name_key(name): name for name in names}).get(name_key(str(wanted)))
    if found is None:
        raise ValueError(f"it has no sheet {wanted!r}; give --sheet with one of {names}")
    return found, _grid(workbook, _load(workbook, found, "string"))


def _first_table(workbook: fastexcel.ExcelReader) -> fastexcel.ExcelSheet:
    """The first visible sheet of several columns, since one of a single column is often a cover."""
    narrow = []
    for name in workbook.sheet_names:
        sheet = _load(workbook, name, "string")
        if sheet.visible == "visible" and sheet.height:
            if sheet.width > 1:
                return sheet
            narrow.append(sheet)
    if not narrow:
        raise ValueError("it is empty")
    return max(narrow, key=lambda sheet: sheet.height)


def _load(
    workbook: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType
) -> fastexcel.ExcelSheet:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _grid(workbook: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """The sheet as text. fastexcel rounds the numbers that it spells, so those are spelt again."""
    spelt, exact = sheet.to_polars(), _load(workbook, sheet.name, "float").to_polars()
    return pl.DataFrame(
        numbers.cast(pl.String).zip_with(
            (text.cast(pl.Float64, strict=False) != numbers).fill_null(False), text
        )
        for text, numbers in zip(spelt, exact, strict=True)
    )
