"""The search algorithms side by side."""

from nearkin.cli.page import Page
from nearkin.jobs.comparing import Race
from nearkin.plurals import counted

_MEANINGS = {"brute": "brute (linear scan)"}


def show_race(page: Page, race: Race) -> None:
    found = race.comparison
    page.say(
        f"The {race.k:,} nearest of {counted(race.rows, 'row')}, for {race.queries:,} of them "
        f"(metric {race.metric}, scale {race.scale})."
    )
    page.gap()
    totals = [trial.build_seconds + trial.query_seconds for trial in found.trials]
    rows = [
        (
            _MEANINGS.get(trial.algorithm, trial.algorithm),
            *(f"{1000 * s:,.2f}" for s in (trial.build_seconds, trial.query_seconds, total)),
            f"{trial.distances:,}",
            page.bar(total / max(totals)),
        )
        for trial, total in zip(found.trials, totals, strict=True)
    ]
    page.table(["algorithm", "build ms", "query ms", "total ms", "distances", ""], rows, "<>>>><")
    page.aside(
        f"Of {race.rows * race.queries:,} pairs, only those measured in full are counted: "
        "the scan rules most out by a cheap bound.",
    )
    page.gap()
    for refusal in found.refusals.values():
        page.say((f"Not run: {refusal}", "dim"))
    if found.agree:
        page.say("All agree: the same neighbours, at the same distances.")
    else:
        page.say(("They do not agree. That is a fault in nearkin; please report it.", "bold red"))
    page.say("auto picks ", (found.choice, "bold"), f": {found.reason.removesuffix('.')}.")
