"""The help pages: plain text in sections, which needs no Rich and so comes at once."""

import inspect
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

_WIDEST_NAME = 28
_EXAMPLE = "Example: "


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        words = [
            _name(one) if one.required else f"[{_name(one)}]"
            for one in parameters
            if one.required or isinstance(one, TyperArgument)
        ]
        formatter.write_usage(ctx.command_path, " ".join([*words, "[OPTIONS]"]))
        _write_text(formatter, self.help)
        _write_parameters(formatter, parameters)


class Program(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write_usage(ctx.command_path, "COMMAND [ARGUMENTS] [OPTIONS]")
        _write_text(formatter, self.help)
        commands = self.commands.items()
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, (one.help or "").partition("\n")[0]) for name, one in commands]
            )
        _write_parameters(formatter, self.get_params(ctx))


def _write_text(formatter: Any, docstring: str | None) -> None:
    for paragraph in inspect.cleandoc(docstring or "").split("\n\n"):
        if paragraph.startswith(_EXAMPLE):  # on one line, so that it can be copied
            formatter.write(f"\nExample:\n  {paragraph.removeprefix(_EXAMPLE)}\n")
        else:
            formatter.write_paragraph()
            formatter.write_text(paragraph)


def _write_parameters(formatter: Any, parameters: list[Any]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
    for one in parameters:
        title = "Arguments" if isinstance(one, TyperArgument) else one.rich_help_panel or "Options"
        sections.setdefault(title, []).append((_name(one, in_full=True), one.help))
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows, col_max=_WIDEST_NAME)


def _name(parameter: Any, in_full: bool = False) -> str:
    if not isinstance(parameter, TyperOption):
        return str(parameter.metavar)
    names = sorted(parameter.opts, key=len)
    return " ".join(filter(None, [", ".join(names) if in_full else names[0], parameter.metavar]))
