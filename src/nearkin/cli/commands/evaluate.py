"""`nearkin evaluate`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from nearkin.cli import messages
from nearkin.cli.options import Data, Json, Labelling, Reading, Threads, option
from nearkin.cli.settings import Folding, Learning, fold_option

if TYPE_CHECKING:
    from nearkin.selection.evaluation import Holdout


@dataclass(frozen=True, kw_only=True)
class Testing(Folding):
    test: Annotated[str | None, fold_option("--test", "FILE", "Test on this file's rows.")] = None
    every: Annotated[
        int | None, fold_option("--every", "N", "Each Nth row is a test row.", min=2)
    ] = None
    loo: Annotated[
        bool, fold_option("--loo", None, "Leave one out. Needs --k, --metric, --weights, --scale.")
    ] = False

    def holdout(self) -> Holdout:
        from nearkin.selection import Folds
        from nearkin.selection.evaluation import Every, LeaveOneOut

        if sum(map(bool, (self.given(), self.test, self.every, self.loo))) > 1:
            raise ValueError(
                "Give only one of --folds (or its options), --test, --every and --loo."
            )
        if self.loo:
            return LeaveOneOut()
        return Every(self.every) if self.every else self.given() or Folds()


def evaluate(
    data: Data,
    *,
    explain: Annotated[
        str | None,
        option("--explain", "FILE", "Write every test row, with its prediction and neighbours."),
    ] = None,
    testing: Testing,
    labelling: Labelling,
    learning: Learning,
    reading: Reading,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Measure accuracy on rows that the model never saw.

    By default there are 5 folds. Settings that are not given are chosen anew inside each.

    Example: nearkin evaluate iris --every 3 --k 7 --weights uniform --scale none
    """
    from nearkin.cli.page import Page, print_json
    from nearkin.cli.views.evaluation import show_evaluation
    from nearkin.files import write_table
    from nearkin.files.writing import check_table_output
    from nearkin.jobs.evaluating import evaluate_held_out, evaluate_on_file
    from nearkin.plurals import counted

    holdout, inputs = testing.holdout(), [data, *filter(None, [testing.test])]
    if explain == "-":
        raise ValueError("--explain writes a file. Give its name, as in --explain rows.csv.")
    if explain:
        check_table_output(explain, inputs)
    rows = labelling.read(data, reading)
    recipe = learning.recipe(rows, None, threads)
    if testing.test:
        appraisal = evaluate_on_file(rows, recipe, testing.test, explains=bool(explain))
    else:
        appraisal = evaluate_held_out(rows, recipe, holdout, explains=bool(explain))
    messages.note(appraisal.remarks)
    if explain and appraisal.explanations is not None:
        written = write_table(appraisal.explanations, explain, inputs=inputs)
        messages.say(f"Wrote {counted(written, 'row')} to {explain}.")
    if json:
        print_json(appraisal.to_dict())
    else:
        show_evaluation(Page(), appraisal)
