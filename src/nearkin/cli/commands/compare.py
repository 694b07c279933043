"""`nearkin compare`."""

from typing import Annotated

import typer

from nearkin.cli.options import Data, Json, Labelling, Reading, Threads, option
from nearkin.cli.settings import Distance


def compare(
    data: Data,
    *,
    queries: Annotated[
        int, option("--queries", "N", "How many rows to search for. Default: 1000.", min=1)
    ] = 1000,
    labelling: Labelling,
    distance: Distance,
    reading: Reading,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Time the search algorithms, and say what auto picks.

    Nothing is tuned: k is 5 unless given, and the metric and scale are the library's defaults.

    Example: nearkin compare glass --k 3 --metric manhattan
    """
    from dataclasses import replace

    from nearkin.cli.page import Page, print_json
    from nearkin.cli.views.comparison import show_race
    from nearkin.jobs.comparing import compare_algorithms

    k, features = distance.fixed("compare", 5)
    rows = replace(labelling, many_classes=True).read(data, reading)
    race = compare_algorithms(rows, features, k, queries, threads)
    if json:
        print_json(race.to_dict())
    else:
        show_race(Page(), race)
    if not race.comparison.agree:
        raise typer.Exit(1)
