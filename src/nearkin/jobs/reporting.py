"""The HTML report of a model, and of the rows of a file."""

from collections.abc import Sequence
from functools import partial

from nearkin.files import check_output
from nearkin.files.sources import Source
from nearkin.jobs.explaining import truth_of
from nearkin.jobs.names import find_column
from nearkin.jobs.queries import Queries
from nearkin.model import Model
from nearkin.present.report import write_report


def report(
    model: Model,
    target: Source,
    queries: Queries | None = None,
    columns: Sequence[str] = (),
    title: str | None = None,
    inputs: Sequence[Source] = (),
) -> None:
    check_output(target, inputs)
    names = [column.name for column in model.features.columns]
    plotted = [find_column(name, names, "--columns", "The model") for name in columns] or None
    write = partial(write_report, model, target, columns=plotted, title=title, inputs=inputs)
    if queries is None:
        return write()
    batch = queries.whole()
    with batch.naming_rows():
        return write(batch.table, truth_of(model, batch))
