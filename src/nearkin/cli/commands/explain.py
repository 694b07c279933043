"""`nearkin explain`."""

from itertools import chain
from typing import Annotated

from nearkin.cli import messages
from nearkin.cli.options import (
    Asking,
    Json,
    ModelPath,
    OptionalData,
    Reading,
    Scheduler,
    Threads,
    on_cluster,
    option,
)
from nearkin.cli.settings import Revoting


def explain(
    model: ModelPath,
    data: OptionalData = None,
    *,
    output: Annotated[
        str | None,
        option("--output -o", "FILE", "A .json file, or a table with a row for each neighbour."),
    ] = None,
    asking: Asking,
    revoting: Revoting,
    reading: Reading,
    scheduler: Scheduler = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show the neighbours and the vote behind each prediction.

    If DATA has the label column, wrong predictions are marked.

    Example: nearkin explain iris.nkn --row 7,3,4.8,1.5
    """
    from nearkin.jobs import explaining
    from nearkin.plurals import counted

    if json and output and not output.lower().endswith(".json") and output != "-":
        raise ValueError("With --json, end the name after -o with .json.")
    queries = asking.queries(revoting.load(model), data, reading)
    batches = explaining.explain(queries, threads)
    with on_cluster(scheduler, threads):
        if json or output:
            explaining.write(batches, output or "-", [model, *filter(None, [data])])
        else:
            from nearkin.cli.page import Page

            page = Page()
            for explanation in chain.from_iterable(batches):
                page.gap()
                page.show(explanation)
    messages.note(queries.remarks)
    if output not in (None, "-"):
        messages.say(f"Wrote the explanations of {counted(queries.rows, 'row')} to {output}.")
