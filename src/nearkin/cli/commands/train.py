"""`nearkin train`."""

from typing import Annotated

from nearkin.cli.options import (
    Data,
    Json,
    Labelling,
    Reading,
    Scheduler,
    Threads,
    on_cluster,
    option,
)
from nearkin.cli.settings import Folding, Learning


def train(
    data: Data,
    *,
    output: Annotated[str, option("--output -o", "MODEL", "Where to save the model.")],
    labelling: Labelling,
    learning: Learning,
    folding: Folding,
    reading: Reading,
    scheduler: Scheduler = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Learn from a table, and save the model.

    Any of --k, --metric, --weights and --scale that is not given is chosen, by leave-one-out
    unless you ask for folds. The model contains its training rows. With --scheduler, DATA is
    Parquet that the workers read, and the model is a folder of shards.

    Example: nearkin train penguins --label species -o penguins.nkn
    """
    from nearkin import cluster
    from nearkin.cli.page import Page, print_json
    from nearkin.cli.views.model import show_model, show_saved
    from nearkin.files import check_output
    from nearkin.jobs import training
    from nearkin.jobs.summary import describe

    if output == "-":
        raise ValueError("A model goes to a file. Give its name, as in -o model.nkn.")
    (check_output if scheduler is None else cluster.check_folder)(output, [data])
    with on_cluster(scheduler, threads):
        if scheduler is None:
            rows = labelling.read(data, reading)
            model = training.train(rows, learning.recipe(rows, folding.given(), threads))
        else:
            from nearkin.jobs.sharding import train_sharded

            parts = labelling.read_partitioned(data, reading)
            model = train_sharded(parts, learning.recipe(parts, folding.given(), threads))
        cluster.save_model(model, output, [data])
    if json:
        print_json({"model": output, **describe(model)})
    else:
        page = Page()
        show_model(page, describe(model))
        show_saved(page, output)
