"""`nearkin info`."""

from typing import Annotated

from nearkin.cli.options import Json, ModelPath, Threads, open_model, option


def info(
    model: ModelPath,
    *,
    suspects: Annotated[
        int | None,
        option("--suspects", "N", "List the N training rows likeliest to be mislabelled.", min=1),
    ] = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Describe a model: columns, settings, scores and format.

    Example: nearkin info iris.nkn --suspects 5
    """
    from nearkin import uncertainty
    from nearkin.cli.page import Page, print_json
    from nearkin.cli.views.model import show_info
    from nearkin.files.model_file import FORMAT_VERSION
    from nearkin.jobs.summary import describe

    opened = open_model(model)
    summary = {"model": model, "format_version": FORMAT_VERSION, **describe(opened)}
    if suspects:
        summary["suspects"] = (
            uncertainty.suspects(opened, suspects, n_jobs=threads).to_frame().to_dicts()
        )
    if json:
        print_json(summary)
    else:
        show_info(Page(), summary)
