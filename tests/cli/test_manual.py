"""The manual and the help pages cover the program, and their examples run."""

import re
from pathlib import Path

import pytest
import typer

from nearkin.cli.app import app

PAGE = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
COMMANDS = typer.main.get_command(app).commands
OPTIONS = {
    name for one in COMMANDS.values() for p in one.params for name in p.opts if name[0] == "-"
}
MENTIONED = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", PAGE))


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_every_command_has_a_section():
    assert re.findall(r"^## nearkin (\w+)", PAGE, re.MULTILINE) == list(COMMANDS)


def test_the_options_are_those_documented():
    assert OPTIONS | {"--help", "--version"} == MENTIONED


def test_the_pages_examples_run(nearkin):
    for line in "".join(blocks("sh")).splitlines():
        outcome = nearkin(line.removeprefix("nearkin "))
        assert outcome.out or outcome.err
    for program in blocks("python"):
        exec(program, {})


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_every_option_and_has_an_example_that_runs(nearkin, iris_model, command):
    page = nearkin(f"{command} --help").out
    options = {name for one in COMMANDS[command].params for name in one.opts if name[0] == "-"}
    assert options <= set(re.findall(r"--?[a-z-]+", page))
    assert ("--json" in options) == (command not in ("predict", "report"))
    nearkin(re.search(rf"^Example:\n  nearkin ({command}.*)", page, re.MULTILINE)[1])


def test_no_command_gives_the_list_of_them(nearkin):
    assert all(command in nearkin("").out for command in COMMANDS)
