"""`nearkin predict`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from nearkin.cli import messages
from nearkin.cli.options import (
    Asking,
    ModelPath,
    OptionalData,
    Reading,
    Scheduler,
    Threads,
    on_cluster,
    option,
)
from nearkin.cli.settings import Revoting


def _extra(names: str, metavar: str | None, help: str, **more: Any) -> Any:
    return option(names, metavar, help, "How sure it is", **more)


@dataclass(frozen=True, kw_only=True)
class Doubts:
    proba: Annotated[bool, _extra("--proba", None, "Add each class's share of the vote.")] = False
    novelty: Annotated[
        bool,
        _extra("--novelty", None, "Add how unlike the training rows it is; over 1 is unusual."),
    ] = False
    min_confidence: Annotated[
        float | None,
        _extra("--min-confidence", "SHARE", "Abstain below this confidence.", min=0, max=1),
    ] = None
    max_novelty: Annotated[
        float | None, _extra("--max-novelty", "N", "Abstain above this novelty.", min=0)
    ] = None
    coverage: Annotated[
        float | None,
        _extra("--coverage", "SHARE", "Add a set of labels that holds the true one this often."),
    ] = None
    per_class: Annotated[
        bool, _extra("--per-class", None, "Reach that coverage within each class.")
    ] = False


def predict(
    model: ModelPath,
    data: OptionalData = None,
    *,
    output: Annotated[
        str, option("--output -o", "FILE", "A .csv, .tsv, .xlsx, .parquet or .jsonl file to write.")
    ] = "-",
    asking: Asking,
    doubts: Doubts,
    revoting: Revoting,
    reading: Reading,
    scheduler: Scheduler = None,
    threads: Threads = None,
) -> None:
    """Classify rows, and write the predictions.

    The output is CSV with one row for each row of DATA, in order: its ID if it has one, the
    prediction and its confidence. Columns are matched by name.

    Example: nearkin predict iris.nkn --row 7,3,4.8,1.5 --proba
    """
    from nearkin.jobs import predictions
    from nearkin.plurals import counted

    queries = asking.queries(revoting.load(model), data, reading)
    wanted = predictions.Wanted(**asdict(doubts))
    with on_cluster(scheduler, threads):
        frames = predictions.predict(queries, wanted, threads, scheduler is not None)
        rows, abstained = predictions.write(frames, output, [model, *filter(None, [data])])
    messages.note(queries.remarks)
    if abstained:
        messages.note([f"Abstained on {abstained:,} of {counted(rows, 'row')}"])
    if output != "-":
        messages.say(f"Wrote {counted(rows, 'row')} to {output}.")
