"""A model's summary, as `train`, `info` and `demo` show it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from nearkin.cli.page import Page, Piece, percent
from nearkin.plurals import counted
from nearkin.selection.condensing import CONFLICT

Summary = Mapping[str, Any]

CONTAINS_ROWS = "It contains its training rows, so share it only as you would them."
SETTING_NAMES = {"n_neighbors": "k", "tie_break": "tie-break", "encoding": "categories"}
_USUAL = {
    "learn": "none",
    "ties": "share",
    "tie_break": "shrink",
    "encoding": "onehot",
    "algorithm": "auto",
}
_MOST_CLASSES, _MOST_COLUMNS, _MOST_NAMES = 12, 30, 6
_TABLES_ABREAST = 3
_SCORE_NAMES = {"neg_brier_score": "Brier score", "neg_log_loss": "log loss", "f1": "F1"}
_LOSSES = ("neg_brier_score", "neg_log_loss")


def show_model(page: Page, summary: Summary, in_full: bool = False) -> None:
    label = [" predicts ", (summary["label"], "bold")] if summary["label"] else [" was trained"]
    source = f" of {summary['source']}" if summary["source"] else ""
    page.say("The model", *label, f" from {counted(summary['rows'], 'row')}{source}.")
    if condensed := summary["condensed"]:
        page.say(f"They are what {condensed['method']} kept of {condensed['rows_before']:,}.")
        if condensed["conflicts"]:
            page.say(f"Of those, {condensed['conflicts']:,} {CONFLICT}.")
    _show_classes(page, summary["classes"], in_full)
    _show_columns(page, summary["columns"], in_full)
    _show_settings(page, summary, in_full)
    if summary["calibration_rows"]:
        page.gap()
        withheld = counted(summary["calibration_rows"], "more row")
        page.say(f"It was calibrated on {withheld}, so predict can take --coverage.")


def show_saved(page: Page, path: str) -> None:
    page.gap()
    page.say("Saved ", (path, "bold"), f". {CONTAINS_ROWS}")
    page.say("For its accuracy on new rows, run nearkin evaluate with the same data and options.")


def show_info(page: Page, summary: Summary) -> None:
    show_model(page, summary, in_full=True)
    if summary["tuning"]:
        _show_tuning(page, summary["tuning"])
    if "suspects" in summary:
        _show_suspects(page, summary["suspects"])
    page.gap()
    for note in summary["notes"]:
        page.say(f"Noted in training: {note}.")
    page.say(
        f"{summary['model']} is in format version {summary['format_version']}. {CONTAINS_ROWS}"
    )


def _show_suspects(page: Page, suspects: Sequence[Summary]) -> None:
    page.heading("Likeliest to be mislabelled", "their neighbours outvote them")
    if not suspects:
        page.aside("None: every row has its neighbours' support.")
        return
    key = "id" if "id" in suspects[0] else "row"
    rows = [
        (
            one[key],
            one["label"],
            percent(one["support"]),
            one["suggested"],
            percent(one["confidence"]),
        )
        for one in suspects
    ]
    page.table([key, "label", "its vote", "suggested", "its vote"], rows, "<<><>")


def _show_tuning(page: Page, tuning: Summary) -> None:
    """The scores by which the settings were chosen."""
    scoring = tuning["scoring"]
    page.heading("Tuning", f"the best {_score_name(scoring)} that each value reached")
    as_text = (lambda score: f"{-score:.4f}") if scoring in _LOSSES else percent
    show_scores(page, tuning["best_score_by"], "", as_text)
    page.aside("These scores chose the settings, so they overstate the result on new rows.")


def show_scores(
    page: Page,
    scores: Mapping[str, Mapping[Any, float]],
    unit: str,
    as_text: Callable[[float], str],
) -> None:
    """A table for each setting, a few side by side, with its best scores in bold."""
    names = list(scores)
    for start in range(0, len(names), _TABLES_ABREAST):
        abreast = names[start : start + _TABLES_ABREAST]
        columns = [
            [
                (value, (as_text(score), "bold" * (score == max(by.values()))), "")
                for value, score in by.items()
            ]
            for by in map(scores.__getitem__, abreast)
        ]
        header = [head for name in abreast for head in (SETTING_NAMES.get(name, name), unit, "")]
        rows = [sum(parts, ()) for parts in zip_longest(*columns, fillvalue=("", "", ""))]
        if start:
            page.gap()
        page.table(header, rows, "<><" * len(abreast))


def setting_text(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={setting_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return f"({', '.join(map(setting_text, value))})"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _show_classes(page: Page, sizes: Mapping[str, int], in_full: bool) -> None:
    page.heading("Classes")
    shown = list(sizes)
    if len(sizes) > (1000 if in_full else _MOST_CLASSES):
        shown = sorted(sizes, key=lambda label: -sizes[label])[: _MOST_CLASSES // 2]
    largest = max(sizes.values())
    page.table(None, [(c, f"{sizes[c]:,}", page.bar(sizes[c] / largest)) for c in shown], "<><")
    if rest := len(sizes) - len(shown):
        page.aside(f"and {rest:,} more, down to {counted(min(sizes.values()), 'row')}")


def _show_columns(page: Page, columns: Sequence[Summary], in_full: bool) -> None:
    page.heading("Columns", "--role, --id and --ignore change a role")
    if in_full or len(columns) <= _MOST_COLUMNS:
        page.table(None, [(c["name"], _role(c["role"]), _reason(c)) for c in columns], "<<<")
        return
    names: dict[str, list[str]] = {}
    for column in columns:
        names.setdefault(column["role"], []).append(column["name"])
    rows = [
        (
            f"{len(alike):,}",
            _role(role),
            ", ".join(alike[:_MOST_NAMES]) + ", ..." * (len(alike) > _MOST_NAMES),
        )
        for role, alike in names.items()
    ]
    page.table(None, rows, "><<")


def _role(role: str) -> Piece:
    return role, "yellow" if role in ("id", "ignored") else ""


def _reason(column: Summary) -> Piece:
    """Only what the role does not already say."""
    reasons = [counted(column["levels"], "level")] if "levels" in column else []
    if column["reason"] not in ("numbers", "values repeat", "dates", "dates or times"):
        reasons.append(column["reason"])
    return "; ".join(reasons), "dim"


def _show_settings(page: Page, summary: Summary, in_full: bool) -> None:
    tuning, chosen = summary["tuning"], summary["chosen"]
    how = ""
    if tuning:
        candidates = counted(tuning["candidates"], "candidate")
        criterion = _score_name(tuning["criterion"])
        how = f"the best {criterion} of {candidates}, by {tuning['validation']}"
    page.heading("Settings", how)
    rows = [
        (
            SETTING_NAMES.get(name, name.replace("_", "-")),
            setting_text(value),
            ("chosen" * (name in chosen), "dim"),
        )
        for name, value in summary["settings"].items()
        if in_full or name in chosen or _USUAL.get(name) != value
    ]
    page.table(None, rows, "<<<")


def _score_name(scoring: str) -> str:
    return _SCORE_NAMES.get(scoring, scoring.replace("_", " "))
