"""One file for each command. A docstring is that command's help, and ends with an example."""

from collections.abc import Callable

from nearkin.cli.commands.compare import compare
from nearkin.cli.commands.condense import condense
from nearkin.cli.commands.demo import demo
from nearkin.cli.commands.evaluate import evaluate
from nearkin.cli.commands.explain import explain
from nearkin.cli.commands.info import info
from nearkin.cli.commands.predict import predict
from nearkin.cli.commands.report import report
from nearkin.cli.commands.train import train

COMMANDS: tuple[Callable[..., None], ...] = (
    demo,
    train,
    predict,
    explain,
    evaluate,
    condense,
    compare,
    report,
    info,
)
