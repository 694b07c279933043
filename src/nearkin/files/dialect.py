"""How a text file separates its cells, judged from its first lines.

Usually one delimiter alone splits the lines evenly. Where several do, CleverCSV chooses.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import mode

import polars as pl

from nearkin.cells import number_like
from nearkin.files.limits import MAX_CELL_BYTES
from nearkin.files.options import NO_DELIMITER, WHITESPACE, ReadOptions

HEAD_ROWS = 200
_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool = True

    def records(self, lines: Iterable[str], strict: bool = True) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
        if self.delimiter == WHITESPACE:
            lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
        elif self.quoted:
            # A strict reader would refuse spaces after a closing quote.
            stray_spaces = re.compile(rf'(?<!")" +(?={re.escape(self.delimiter)}|$)')
            lines = (stray_spaces.sub('"', line) if '" ' in line else line for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )


def find_dialect(lines: list[str], options: ReadOptions, is_csv: bool) -> Dialect:
    """`is_csv` says that the file's name promises a delimiter, so spaces are less likely one."""
    hint = _EXCEL_HINT.fullmatch(lines[0])
    delimiter = options.separator or (hint and hint[1]) or _find_delimiter(lines, options, is_csv)
    # Many tab-separated files know no quoting: their cells simply start with a quotation mark.
    return Dialect(delimiter, quoted=delimiter != "\t" or _quotes_close(lines))


def _find_delimiter(lines: list[str], options: ReadOptions, is_csv: bool) -> str:
    text = "".join(lines)
    widths = {mark: _widths(lines, mark) for mark in _DELIMITERS if mark in text}
    splitting = [mark for mark, counts in widths.items() if _mostly_split(counts)]
    even = [mark for mark in splitting if _evenness(widths[mark]) == 1]
    even = even or [mark for mark in splitting if _evenness(_lower_half(widths[mark])) == 1]
    # Tabs that line columns up, one here and two there, are whitespace.
    may_be_spaced = not splitting or (
        splitting == ["\t"] and _evenness(_widths(lines, WHITESPACE)) > _evenness(widths["\t"])
    )
    if may_be_spaced and _is_spaced(lines, options, needs_numbers=is_csv or bool(splitting)):
        return WHITESPACE
    # A header over rows that are all too short still shows the delimiter.
    candidates = even or splitting or [mark for mark in widths if widths[mark][0] > 1]
    if not candidates or (candidates == [","] and _is_one_column_of_numbers(lines)):
        return NO_DELIMITER
    return candidates[0] if len(candidates) == 1 else _most_consistent(text, candidates)


def _widths(lines: list[str], delimiter: str) -> list[int]:
    records = Dialect(delimiter, quoted=delimiter != "\t" or _quotes_close(lines)).records
    return [len(row) for row in records(lines, strict=False) if "".join(row).strip()] or [0]


def _evenness(widths: list[int]) -> float:
    return widths.count(mode(widths)) / len(widths)


def _lower_half(widths: list[int]) -> list[int]:
    """Titles and comments are at the top, so the rows further down are the ones to trust."""
    return widths[len(widths) // 2 :]


def _mostly_split(widths: list[int]) -> bool:
    lower = _lower_half(widths)
    share = sum(width > 1 for width in lower) / len(lower)
    return share > 0.8 or (share >= 0.5 and widths[0] > 1)


def _is_spaced(lines: list[str], options: ReadOptions, needs_numbers: bool) -> bool:
    """Whether spaces separate columns here, and not the words of names or sentences."""
    if len(set(options.columns) - set(options.optional)) == 1:
        return False
    rows = list(Dialect(WHITESPACE).records(lines, strict=False))
    filled = [row for row in rows if any(row)]
    if not filled or (len(rows) > 1 and len(rows[0]) == 1 and any(rows[1])):
        return False
    width = mode(_lower_half([len(row) for row in filled]))
    body = [row for row in filled[len(filled) // 2 :] if len(row) == width]
    cells = pl.Series([cell for row in body for cell in row], dtype=pl.String)
    numbers = number_like(cells).to_numpy().reshape(-1, width).mean(axis=0) > 0.8
    if width == 1 or (needs_numbers and not numbers.any()):
        return False
    is_even = all(len(row) == width for row in filled[1:])
    return bool(numbers.mean() >= 0.5 or (is_even and (numbers.any() or len(filled[0]) == width)))


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """A lone name over cells like 1,5: the comma is a decimal mark."""
    name, *cells = filter(None, map(str.strip, lines))
    is_name = "," not in name and not name.startswith("#")
    return is_name and all(re.fullmatch(r"-?[0-9.]+(,[0-9]+)?", cell) for cell in cells)


def _most_consistent(text: str, candidates: list[str]) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(mark, '"', "") for mark in candidates]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(text, dialects)
    # On a draw the comma loses: it is the one that also turns up inside numbers and sentences.
    best = max(dialects, key=lambda dialect: (scores[dialect].Q or 0, dialect.delimiter != ","))
    return str(best.delimiter)


def _quotes_close(lines: list[str]) -> bool:
    try:
        for _ in Dialect("\t").records(lines):
            pass
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) >= HEAD_ROWS  # cut inside a cell
    return True
