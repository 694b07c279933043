"""The commands gathered into one program, and every way in which a run can end."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from nearkin.cli import messages, values
from nearkin.cli.commands import COMMANDS
from nearkin.cli.groups import with_groups
from nearkin.cli.help import Command, Program
from nearkin.cli.waiting import showing_progress

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    add_completion=False,
    cls=Program,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in COMMANDS:
    app.command(cls=Command)(with_groups(_command))


@app.callback(invoke_without_command=True)
def _program(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Classify rows by their nearest neighbours, and see why.

    Each command has a --help of its own.

    Example: nearkin demo
    """
    if version:
        from importlib.metadata import version as version_of

        print("nearkin", version_of("nearkin"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> NoReturn:
    """The `nearkin` program."""
    # As an exception, a request to end unwinds the stack, which removes any half-written file.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # The libraries make many objects that last, and walking over them is a fifth of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = run(sys.argv[1:])
    gc.freeze()
    try:
        sys.stdout.flush()
    except OSError:  # already reported; Python would try again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        with showing_progress(), messages.relaying_warnings():
            _invoke(arguments)
        sys.stdout.flush()
    except typer.Exit as ending:
        return ending.exit_code
    except BrokenPipeError:
        return PIPE_CLOSED
    except KeyboardInterrupt:
        messages.say("Stopped.")
        return INTERRUPTED
    except (typer.TyperException, ValueError, OSError, MemoryError, ImportError) as error:
        status, message = _verdict(error)
        messages.fail(message, arguments)
        return status
    return 0


def _invoke(arguments: Sequence[str]) -> None:
    program = typer.main.get_command(app)
    with program.make_context("nearkin", values.with_implied(arguments)) as context:
        program.invoke(context)


def _verdict(error: Exception) -> tuple[int, str]:
    match error:
        case typer.TyperException():
            command = getattr(getattr(error, "ctx", None), "command_path", "nearkin")
            return BAD_INPUT, f"{error.format_message()}\nSee: {command} --help"
        case MemoryError():
            return FAILED, "There is not enough memory. Use fewer rows or columns, or a smaller k."
        case FileNotFoundError() | IsADirectoryError() | PermissionError() if error.filename:
            return BAD_INPUT, f"{error.filename}: {error.strerror}"
        case ValueError() | ImportError():
            return BAD_INPUT, str(error)
        case _:
            cause = getattr(error, "strerror", None) or error
            return FAILED, f"The run could not finish: {cause}. No file was changed."
