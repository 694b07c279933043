"""Standard output for people: sentences and tables, whose text is never markup or control codes."""

import json
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.text import Text

from nearkin.escaping import printable

#: A value, or a value and its style.
type Piece = object | tuple[object, str]

_PIPED_WIDTH, _WIDEST_PROSE, _NARROWEST_COLUMN = 120, 100, 8
_WIDEST_PIPED_TABLE = 200
_GAP = "  "


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit by itself


class Page:
    def __init__(self) -> None:
        self._console = _Console(markup=False, emoji=False, highlight=False)
        if not sys.stdout.isatty():
            self._console.width = max(self._console.width, _PIPED_WIDTH)
        self._is_fresh = True

    @property
    def widest(self) -> int:
        """How wide a table may be. In a file or a pipe, a long line does no harm."""
        return self._console.width if sys.stdout.isatty() else _WIDEST_PIPED_TABLE

    def say(self, *pieces: Piece, indent: str = "") -> None:
        """A sentence, wrapped only for a terminal so that a pipe gets it on one line."""
        text = Text.assemble(*map(_text, pieces))
        width = min(self.widest, _WIDEST_PROSE) - len(indent)
        lines = text.wrap(self._console, width) if sys.stdout.isatty() else [text]
        self._lines(Text.assemble(indent, line) for line in lines)

    def aside(self, sentence: str) -> None:
        """Set in, as a table is."""
        self.say(sentence, indent=_GAP)

    def command(self, line: str) -> None:
        """Unbroken, so that it can be copied."""
        self._lines([_text((_GAP + line, "cyan"))])

    def gap(self) -> None:
        if not self._is_fresh:
            self._console.line()
        self._is_fresh = True

    def heading(self, title: str, remark: str = "") -> None:
        self.gap()
        self.say((title, "bold"), (remark and f" ({remark})", "dim"))

    def table(
        self, header: Sequence[object] | None, rows: Iterable[Sequence[Piece]], align: str
    ) -> None:
        """`align` has a < or a > for each column. Text may be cut short, but never numbers."""
        heads = [[(name, "dim") for name in header]] if header else []
        lines = [list(map(_text, row)) for row in (*heads, *rows)]
        widths = [max(cell.cell_len for cell in column) for column in zip(*lines, strict=True)]
        room = self.widest - len(_GAP) * len(widths)
        cuttable = [place for place, side in enumerate(align) if side == "<"]
        while cuttable and sum(widths) > room:
            widest = max(cuttable, key=widths.__getitem__)
            if widths[widest] <= _NARROWEST_COLUMN:
                break
            widths[widest] = min(widths[widest] - 1, room)
        self._lines(
            Text.assemble(*map(_fitted, line, widths, align, strict=False)) for line in lines
        )

    def show(self, renderable: RenderableType) -> None:
        self._console.print(renderable)
        self._is_fresh = False

    def bar(self, share: float, longest: int = 20) -> Piece:
        block = "#" if self._console.options.ascii_only else "█"
        return block * round(share * longest), "blue"

    def _lines(self, lines: Iterable[Text]) -> None:
        for line in lines:
            line.rstrip()
            self._console.print(line, soft_wrap=True)
        self._is_fresh = False


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False, default=str))


def percent(share: float | None) -> str:
    """Never 100.0% for less than all."""
    if share is None:
        return "-"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-9 else f"{share:.1%}"


def _text(piece: Piece) -> Text:
    value, style = piece if isinstance(piece, tuple) else (piece, "")
    return Text(printable(value), style)


def _fitted(cell: Text, width: int, side: str) -> Text:
    cell.overflow = "ellipsis"
    cell.align("left" if side == "<" else "right", width)
    return Text.assemble(_GAP, cell)
