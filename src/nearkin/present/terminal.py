"""An explanation for a terminal, as pieces that Rich prints. No text here is read as markup.

A Rich table squeezes every column to fit. Values must stay whole, so the columns that do not fit
go on in a further block, and when the blocks are full the least important are left out.
"""

import io
from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.console import Console, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from nearkin.escaping import printable
from nearkin.present import wording
from nearkin.present.explanation import Explanation
from nearkin.present.sheet import Cell, Sheet, by_importance, vote_lines

_PLAIN, _BOLD, _DIM = Style(), Style(bold=True), Style(dim=True)
_FOR, _AGAINST = Style(color="blue"), Style(color="yellow")
_ALARM = Style(color="red", bold=True)
_LABEL_STYLES = {"query": _PLAIN, "for": _FOR, "against": _AGAINST, "rival": _AGAINST}
_GAP = "  "
_MOST_BLOCKS, _MOST_COLUMNS, _LONGEST_BAR, _LONGEST_NAME = 3, 16, 30, 28


class _Column(NamedTuple):
    """The heading and then each line, all of one width."""

    cells: list[list[Segment]]

    @classmethod
    def of(cls, cells: list[tuple[str, Style]], widest: int, right: bool = False) -> _Column:
        width = min(widest, max(cell_len(text) for text, _ in cells))
        return cls([[Segment(_GAP + _fit(text, width, right), style)] for text, style in cells])

    @property
    def width(self) -> int:
        return Segment.get_line_length(self.cells[0])


def plain_text(explanation: Explanation, width: int) -> str:
    file = io.StringIO()
    Console(file=file, width=width, color_system=None, force_jupyter=False).print(explanation)
    return "\n".join(map(str.rstrip, file.getvalue().splitlines()))


def render(explanation: Explanation, width: int, ascii_only: bool = False) -> RenderResult:
    verdict = wording.verdict(explanation)
    yield Text.assemble(
        (f"{wording.subject(explanation)}: ", _BOLD),
        (wording.show_label(explanation.prediction), _BOLD + _FOR),
        (verdict and f"  ({verdict})", _ALARM if explanation.wrong else _DIM),
    )
    yield Text(wording.standing(explanation), _AGAINST if wording.is_far_out(explanation) else "")
    yield Segment.line()
    yield from _votes(explanation, width, "#" if ascii_only else "█")
    yield Segment.line()
    sheet, blocks = _lay_out(explanation, width)
    for block in blocks:
        yield from _block(block, sheet)
        yield Segment.line()
    yield from map(Text, wording.remarks(explanation))
    yield Text(f"{sheet.footnote(explanation)} Settings: {explanation.method}.".lstrip(), _DIM)


def _votes(explanation: Explanation, width: int, block: str) -> Iterator[Segment]:
    lines = vote_lines(explanation)
    styles = [_FOR] + [_AGAINST] * (len(lines) - 1)
    names = [(line.label_text, style) for line, style in zip(lines, styles, strict=True)]
    shares = [(f"{line.share:.4f}", _PLAIN) for line in lines]
    columns = [
        _Column.of([("class", _BOLD), *names], max(8, width // 3)),
        _Column.of([("vote", _BOLD), *shares], width, right=True),
    ]
    if explanation.ensemble:
        columns.append(_Column.of([("", _DIM), *((line.halves, _DIM) for line in lines)], width))
    room = max(0, min(_LONGEST_BAR, width - sum(column.width for column in columns) - len(_GAP)))
    bars = [(block * round(room * line.share), s) for line, s in zip(lines, styles, strict=True)]
    columns.insert(2, _Column.of([("", _PLAIN), *bars], room))
    return _rows(columns)


def _lay_out(explanation: Explanation, width: int) -> tuple[Sheet, list[list[_Column]]]:
    """As many of the most important columns as fit, in the table's own order."""
    ranked = by_importance(explanation)[:_MOST_COLUMNS]
    sheet = Sheet.of(explanation, ranked)
    keys = _key_columns(sheet, explanation.id_name, width)
    room = max(12, width - keys[0].width - len(_GAP))
    widest = room - sum(key.width for key in keys[1:]) if len(ranked) == 1 else _LONGEST_NAME
    columns = {
        name: _value_column(name, [line.cells[place] for line in sheet.lines], max(12, widest))
        for place, name in enumerate(ranked)
    }
    while True:
        blocks = [list(keys)]
        for column in (columns[name] for name in explanation.values if name in columns):
            if sum(other.width for other in blocks[-1]) + column.width > width:
                blocks.append([keys[0]])
            blocks[-1].append(column)
        if len(blocks) <= _MOST_BLOCKS:
            return sheet._replace(columns=list(columns)), blocks
        columns.popitem()


def _key_columns(sheet: Sheet, id_name: str, width: int) -> list[_Column]:
    lines, widest = sheet.lines, max(8, min(_LONGEST_NAME, (width - 24) // 2))
    names = [(line.name, _BOLD if line.kind == "query" else _PLAIN) for line in lines]
    labels = [(line.label_text, _LABEL_STYLES[line.kind]) for line in lines]
    return [
        _Column.of([(printable(id_name), _BOLD), *names], widest),
        _Column.of([("label", _BOLD), *labels], widest),
        _Column.of([("distance", _BOLD), *((one.distance, _PLAIN) for one in lines)], width, True),
        _Column.of([("weight", _BOLD), *((one.weight, _PLAIN) for one in lines)], width, True),
    ]


def _value_column(name: str, cells: list[Cell], widest: int) -> _Column:
    """Each value, and after it its share of the distance."""
    notes = [cell.percent for cell in cells]
    note_width = max(map(len, notes)) + any(notes)
    value_width = min(widest, max(cell_len(cell.text) for cell in cells))
    width = max(value_width + note_width, min(widest, cell_len(printable(name))))
    lines = [[Segment(_GAP + _fit(printable(name), width), _BOLD)]]
    for place, (cell, note) in enumerate(zip(cells, notes, strict=True)):
        style = _BOLD if place == 0 else _PLAIN
        value = Segment(_GAP + _fit(cell.text, value_width), style)
        lines.append([value, Segment(note.rjust(note_width).ljust(width - value_width), _DIM)])
    return _Column(lines)


def _block(columns: list[_Column], sheet: Sheet) -> Iterator[Segment]:
    """A rival that did not vote stands apart from those that did."""
    apart = len(sheet.lines) if sheet.lines[-1].kind == "rival" else -1
    return _rows(columns, apart)


def _rows(columns: list[_Column], apart: int = -1) -> Iterator[Segment]:
    for place, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        if place == apart:
            yield from (Segment(f"{_GAP}nearest of another class:", _DIM), Segment.line())
        *pieces, last = [piece for cell in cells for piece in cell]
        while pieces and not last.text.strip():
            last = pieces.pop()
        yield from (*pieces, Segment(last.text.rstrip(), last.style), Segment.line())


def _fit(text: str, width: int, right: bool = False) -> str:
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + "…"
    return " " * spare + text if right else text + " " * spare
