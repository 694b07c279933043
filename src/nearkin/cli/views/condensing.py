"""What condensing kept, and what it cost."""

from nearkin.cli.page import Page, percent
from nearkin.cli.views.model import Summary
from nearkin.plurals import counted
from nearkin.selection.condensing import CONFLICT, Condenser

_MOST_CLASSES, _MOST_ROWS = 30, 8


def show_condensing(page: Page, summary: Summary, path: str) -> None:
    page.say(describe_kept(summary))
    page.heading("Classes")
    classes = list(summary["classes"].items())
    rows = [
        (label, f"{n['total']:,}", f"{n['kept']:,}", percent(n["kept"] / n["total"]))
        for label, n in classes[:_MOST_CLASSES]
    ]
    page.table(["class", "rows", "kept", "share"], rows, "<>>>")
    if rest := len(classes) - len(rows):
        page.aside(f"and {rest:,} more; --json lists them all")
    if summary["tested"]:
        tested = counted(summary["tested"], "held-out row")
        page.heading("Accuracy of the nearest neighbour", f"on {tested}")
        scores = [(when, percent(summary[f"accuracy_{when}"])) for when in ("before", "after")]
        page.table(None, scores, "<>")
    page.gap()
    page.say("Wrote ", (path, "bold"), ".")
    if Condenser(summary["method"]).serves_one_neighbor:
        page.say("Train on it with --k 1 and the same metric and scale, or use train --condense.")


def describe_kept(summary: Summary) -> str:
    kept, total = summary["kept"], summary["total"]
    return (
        f"Kept {kept:,} of {counted(total, 'row')} of {summary['source']} "
        f"({percent(kept / total)}), by {summary['method']}."
    )


def describe_conflicts(summary: Summary) -> list[str]:
    rows = summary["conflicting_file_rows"]
    some = ", ".join(map(str, rows[:_MOST_ROWS])) + " and more" * (len(rows) > _MOST_ROWS)
    return [f"{summary['source']}: {len(rows):,} {CONFLICT}: rows {some}"] if rows else []
