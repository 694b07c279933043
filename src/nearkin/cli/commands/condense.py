"""`nearkin condense`."""

from dataclasses import dataclass
from typing import Annotated

from nearkin.cli import messages, values
from nearkin.cli.options import Data, Json, Labelling, Reading, Threads, option
from nearkin.cli.settings import CONDENSING_METHODS, Distance, Folding


@dataclass(frozen=True, kw_only=True)
class Condensing(Distance):
    k: Annotated[
        str | None, option("--k -k", "N", "How many neighbours judge a row for wilson. Default: 3.")
    ] = None
    metric: Annotated[
        str | None, option("--metric", "NAME", "euclidean (the default), manhattan, gower...")
    ] = None
    scale: Annotated[
        str | None,
        option("--scale", "NAME", "Default: none if all columns are numbers, else standard."),
    ] = None
    method: Annotated[str, option("--method", "NAME", f"{CONDENSING_METHODS}. Default: hart.")] = (
        "hart"
    )
    seed: Annotated[
        int | None, option("--seed", "N", "Visit the rows shuffled. Default: in order.", min=0)
    ] = None


def condense(
    data: Data,
    *,
    output: Annotated[str, option("--output -o", "FILE", "Where to write the kept rows, or -.")],
    condensing: Condensing,
    labelling: Labelling,
    folding: Folding,
    reading: Reading,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Write the rows worth keeping.

    After hart or reduced, the nearest kept row has the label of every row. Nothing is tuned.
    The accuracy before and after is measured on rows held out of further runs.

    Example: nearkin condense iris -o few.csv
    """
    from nearkin.cli.page import Page, print_json
    from nearkin.cli.views.condensing import describe_conflicts, describe_kept, show_condensing
    from nearkin.files.writing import check_table_output
    from nearkin.jobs.condensing import condense_rows
    from nearkin.selection.condensing import Condenser

    if json and output == "-":
        raise ValueError("The rows and --json cannot share standard output. Give -o a file.")
    check_table_output(output, [data])
    k, features = condensing.fixed("condense", Condenser.n_neighbors)
    condenser = Condenser(values.condensing(condensing.method, "--method"), k, condensing.seed)
    if condensing.k and not condenser.edits:
        raise ValueError(f"--k is for wilson's editing, and {condenser.method} has no use for it.")
    rows = labelling.read(data, reading, keep_text=True)
    result = condense_rows(rows, condenser, features, folding.given(), threads)
    result.write(output, [data])
    summary = result.to_dict()
    messages.note(describe_conflicts(summary))
    if json:
        print_json({"output": output, **summary})
    elif output == "-":
        messages.say(describe_kept(summary))
    else:
        show_condensing(Page(), summary, output)
