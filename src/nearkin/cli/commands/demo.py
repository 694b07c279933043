"""`nearkin demo`."""

from typing import Annotated

import typer

from nearkin.cli.options import Json
from nearkin.cli.waiting import telling_of_compiling


def demo(
    data: Annotated[
        str, typer.Argument(metavar="SET", help="penguins, iris, glass or points.")
    ] = "penguins",
    *,
    json: Json = False,
) -> None:
    """See the whole job done on a bundled table.

    It trains, evaluates, predicts and explains, and writes no file.

    Example: nearkin demo iris
    """
    from nearkin.cli.page import Page, print_json
    from nearkin.cli.views.tour import show_tour
    from nearkin.jobs.tour import Tour

    tour = Tour(data)
    with telling_of_compiling():
        if json:
            print_json(tour.to_dict())
        else:
            show_tour(Page(), tour)
