"""`nearkin report`."""

from typing import Annotated

from nearkin.cli import messages
from nearkin.cli.options import Asking, ModelPath, OptionalData, Reading, option
from nearkin.cli.settings import Revoting


def report(
    model: ModelPath,
    data: OptionalData = None,
    *,
    output: Annotated[str, option("--output -o", "FILE", "The .html file to write.")],
    columns: Annotated[
        str | None, option("--columns", "A,B", "Two or three columns to plot, with commas between.")
    ] = None,
    title: Annotated[str | None, option("--title", "TEXT", "The page's title.")] = None,
    asking: Asking,
    revoting: Revoting,
    reading: Reading,
) -> None:
    """Write one HTML page with every plot and explanation.

    The page works offline. It shows training rows, so share it only as you would them.

    Example: nearkin report iris.nkn --row 7,3,4.8,1.5 -o iris.html
    """
    from nearkin.jobs import reporting

    opened = revoting.load(model)
    queries = asking.queries(opened, data, reading) if data or asking.row else None
    plotted = [name.strip() for name in columns.split(",")] if columns else ()
    reporting.report(opened, output, queries, plotted, title, [model, *filter(None, [data])])
    messages.note(queries.remarks if queries else ())
    messages.say(f"Wrote {output}. It shows training rows, so share it only as you would them.")
