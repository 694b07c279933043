"""How a text file separates its cells. CleverCSV judges that from the first lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from nearkin.files.layout import HEAD_ROWS
from nearkin.files.limits import MAX_CELL_BYTES
from nearkin.files.options import NO_DELIMITER, WHITESPACE, ReadOptions

_MARKS = "\t;|,"
_SAMPLE_CHARACTERS = 20_000
_QUOTED_CELL = re.compile(r'(?<![^\n\t;|, ])"(?:[^"]|"")*+"?')
_NUMBER = re.compile(r"[-+]?[0-9.]+(,[0-9]+)?([eE][-+]?[0-9]+)?")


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
    delimiter = options.separator or _find_delimiter(lines, options, is_csv)
    # Many tab-separated files know no quoting: their cells simply start with a quotation mark.
    return Dialect(delimiter, quoted=delimiter != "\t" or _quotes_close(lines))


def _find_delimiter(lines: list[str], options: ReadOptions, is_csv: bool) -> str:
    # What is inside quotes, such as paragraphs of prose, says nothing about the delimiter.
    text = _QUOTED_CELL.sub('"x"', "".join(lines))
    filled = [line + "\n" for line in text.split("\n") if line.strip()]
    delimiter = _sniff(filled)
    if delimiter == "\t" and _tabs_align(filled):
        return WHITESPACE
    return NO_DELIMITER if _is_one_column(filled, delimiter, options, is_csv) else delimiter


def _sniff(lines: list[str]) -> str:
    text = "".join(lines)
    marks = [mark for mark in _MARKS if mark in text]
    # CleverCSV is slow to import, and most files leave it nothing to choose.
    if len(marks) < 2 and all(mark in line for mark in marks for line in lines):
        return marks[0] if marks else WHITESPACE
    import clevercsv

    sample = text[:_SAMPLE_CHARACTERS].replace("\0", "")  # which CleverCSV refuses
    # Names and addresses have spaces too, so those compete only where no mark is in every row.
    if not any(all(mark in line for line in lines[len(lines) // 2 :]) for mark in marks):
        marks.append(WHITESPACE)
    found = clevercsv.Detector().detect(sample, marks)
    if found is None:
        raise ValueError("it is unclear what separates its cells; name that with --delimiter")
    return found.delimiter or NO_DELIMITER


def _tabs_align(lines: list[str]) -> bool:
    """One tab here and two there, to line the columns up."""
    by_tabs = {line.count("\t") for line in lines if "\t" in line}
    return len(by_tabs) > 1 and len({len(line.split()) for line in lines if "\t" in line}) == 1


def _is_one_column(lines: list[str], delimiter: str, options: ReadOptions, is_csv: bool) -> bool:
    """A sniffer would split a lone column too: text at its spaces, and 1,5 at its comma."""
    first, *rest = map(str.strip, lines)
    if delimiter == WHITESPACE:
        expects_one = len(set(options.columns) - set(options.optional)) == 1
        return expects_one or _is_prose(lines, is_csv)
    if delimiter in first or first.startswith("#"):
        return False
    lower = lines[len(lines) // 2 :]  # clear of any titles
    is_rare = 2 * sum(delimiter in line for line in lower) < len(lower)
    return is_rare or (delimiter == "," and all(map(_NUMBER.fullmatch, rest)))


def _is_prose(lines: list[str], is_csv: bool) -> bool:
    """A table with spaces between its cells is mostly numbers, or has rows of one width."""
    rows = list(Dialect(WHITESPACE).records(lines, strict=False))
    lower = rows[len(rows) // 2 :]
    is_number = [_NUMBER.fullmatch(word) is not None for row in lower for word in row]
    if 2 * sum(is_number) >= len(is_number) > len(lower):
        return False
    is_even = len(rows[0]) > 1 and len({len(row) for row in rows[1:] or rows}) == 1
    return not is_even or (is_csv and not any(is_number))


def _quotes_close(lines: list[str]) -> bool:
    try:
        for _ in Dialect("\t").records(lines):
            pass
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) >= HEAD_ROWS  # cut inside a cell
    return True
