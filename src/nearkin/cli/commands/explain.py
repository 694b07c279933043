"""`nearkin explain`."""

import sys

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
)
from nearkin.cli.settings import Revoting


def explain(
    model: ModelPath,
    data: OptionalData = None,
    *,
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
    from nearkin.cli.page import Page
    from nearkin.jobs import explaining
    from nearkin.present import write_json

    queries = asking.queries(revoting.load(model), data, reading)
    batches = explaining.explain(queries, threads)
    with on_cluster(scheduler, threads):
        if json:
            write_json(batches, sys.stdout)
        else:
            page = Page()
            for explanation in (one for batch in batches for one in batch):
                page.gap()
                page.show(explanation)
    messages.note(queries.remarks)
