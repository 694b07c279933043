"""The demo: each step under the command that does it."""

from nearkin.cli.page import Page
from nearkin.cli.views.evaluation import show_confusion, show_headline
from nearkin.cli.views.model import show_model
from nearkin.jobs.summary import describe
from nearkin.jobs.tour import Tour


def show_tour(page: Page, tour: Tour) -> None:
    name, model = tour.name, f"{tour.name}.nkn"

    def step(title: str, command: str) -> None:
        page.gap()
        page.say((title, "bold underline"))
        page.command(f"$ nearkin {command}")
        page.gap()

    step("1. Train, with every setting chosen for you", f"train {name} -o {model}")
    summary = describe(tour.model)
    del summary["settings"]["algorithm"]  # the demo's own, which changes no answer
    show_model(page, summary)

    step("2. Evaluate, on rows that the model never saw", f"evaluate {name}")
    show_headline(page, tour.appraisal)
    show_confusion(page, tour.appraisal.evaluation)

    step("3. Predict an invented row", f"predict {model} --row {tour.row} --proba")
    label, *shares = tour.prediction.row(0)
    row = [(label, "bold"), *(f"{share:.4f}" for share in shares)]
    page.table(tour.prediction.columns, [row], "<" + ">" * len(shares))

    step("4. Explain it", f"explain {model} --row {tour.row}")
    page.show(tour.explanation)

    page.gap()
    page.say(("Now with a table of your own", "bold underline"))
    page.command("$ nearkin train FILE --label COLUMN -o model.nkn")
