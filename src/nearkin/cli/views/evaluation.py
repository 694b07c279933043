"""An evaluation, from the headline down to the rows that went wrong."""

from collections import Counter
from string import ascii_lowercase

from rich.cells import cell_len

from nearkin.cli.page import Page, Piece, percent
from nearkin.cli.views.model import SETTING_NAMES, setting_text, show_scores
from nearkin.jobs.evaluating import Appraisal
from nearkin.plurals import counted
from nearkin.selection.evaluation import Evaluation

_MOST_CLASSES, _MOST_MISTAKES, _MOST_WRONG_ROWS, _LONGEST_LABEL = 30, 10, 20, 30


def show_evaluation(page: Page, appraisal: Appraisal) -> None:
    found = appraisal.evaluation
    show_headline(page, appraisal)
    _show_classes(page, found)
    if len(found.wrong):
        show_confusion(page, found)
        _show_wrong_rows(page, appraisal)
    _show_choices(page, appraisal)
    _show_settings(page, appraisal)
    if found.bayes_error:
        low, high = map(percent, found.bayes_error)
        page.heading("The best possible", "Cover and Hart's bound, a large-sample result")
        page.aside(
            f"The one nearest neighbour errs on {percent(found.nearest_error)}, so the least "
            f"possible (Bayes) error is {low} to {high}."
        )


def show_headline(page: Page, appraisal: Appraisal) -> None:
    found = appraisal.evaluation
    low, high = map(percent, found.interval)
    right = f"{found.correct:,} of {found.total:,}"
    page.say(
        (f"Accuracy {percent(found.accuracy)}", "bold"), f": {right} right ({appraisal.method})."
    )
    commonest = f"always saying {found.classes[found.majority]}"
    rows: list[tuple[Piece, ...]] = [
        ("95% interval", f"{low} to {high}", ""),
        ("baseline", percent(found.baseline), (commonest, "dim")),
        ("balanced", percent(found.balanced_accuracy), ("each class counting equally", "dim")),
    ]
    page.table(None, rows, "<<<")


def show_confusion(page: Page, found: Evaluation) -> None:
    """The matrix if it fits, under the labels or else under letters; if not, its worst cells."""
    labels = list(map(str, found.classes.tolist()))
    letters = list(ascii_lowercase[: len(labels)])
    keyed = [f"{letter} = {label}" for letter, label in zip(letters, labels, strict=False)]
    digits = len(str(max(score.rows for score in found.per_class)))
    room = page.widest - min(_LONGEST_LABEL, max(map(cell_len, labels))) - 6
    for heads, sides in ((labels, labels), (letters, keyed)):
        if len(heads) == len(labels) and sum(max(cell_len(h), digits) + 2 for h in heads) <= room:
            page.heading("Confusion", "true class down, prediction across")
            rows = [
                (sides[true], *(_count(count, true == said) for said, count in enumerate(counts)))
                for true, counts in enumerate(found.confusion.tolist())
            ]
            page.table(["", *heads], rows, "<" + ">" * len(heads))
            return
    page.heading("Commonest confusions", "--json has the whole matrix")
    mistakes = [(true, said, f"{times:,}") for true, said, times in found.mistakes[:_MOST_MISTAKES]]
    page.table(["true class", "prediction", "rows"], mistakes, "<<>")


def _count(count: int, is_right: bool) -> Piece:
    return (count, "" if is_right else "yellow") if count else (".", "dim")


def _show_classes(page: Page, found: Evaluation) -> None:
    scores, remark = found.per_class, ""
    if len(scores) > _MOST_CLASSES:
        remark = f"the {_MOST_CLASSES} largest of {len(scores):,}"
        scores = sorted(scores, key=lambda score: -score.rows)[:_MOST_CLASSES]
    page.heading("Classes", remark)
    rows = [(one.label, f"{one.rows:,}", *map(percent, one[2:])) for one in scores]
    page.table(["class", "rows", "precision", "recall", "F1"], rows, "<>>>>")


def _show_wrong_rows(page: Page, appraisal: Appraisal) -> None:
    wrong = appraisal.wrong_rows()
    remark = ""
    if len(wrong) > _MOST_WRONG_ROWS:
        remark = f"the {_MOST_WRONG_ROWS} most confident of {len(wrong):,}; --explain FILE has all"
        wrong = wrong.sort("confidence", descending=True, maintain_order=True).head(
            _MOST_WRONG_ROWS
        )
    page.heading("Wrong rows", remark)
    rows = [
        ("" if name is None else name, line, label, said, f"{confidence:.0%}")
        for name, line, label, said, confidence in wrong.iter_rows()
    ]
    header = [appraisal.ids.name, "file row", "true class", "prediction", "confidence"]
    page.table(header, rows, "<><<>")


def _show_choices(page: Page, appraisal: Appraisal) -> None:
    found = appraisal.evaluation
    choices = {name: scores for name, scores in found.choices.items() if len(scores) > 1}
    if not choices:
        return
    sample = f", on a sample of {found.choice_rows:,} rows" * (found.choice_rows < found.total)
    page.heading("What each choice is worth", f"one changed at a time{sample}")
    show_scores(page, choices, "accuracy", percent)
    if "metric" in choices and any(one["learn"] != "none" for one in appraisal.settings):
        page.aside("The metrics are plain ones, without the learned distance.")


def _show_settings(page: Page, appraisal: Appraisal) -> None:
    rounds = appraisal.settings
    values = {
        name: Counter(setting_text(settings[name]) for settings in rounds)
        for name in ("n_neighbors", "weights", "metric", "scale", "learn")
    }
    differ = any(len(counts) > 1 for counts in values.values())
    inside = f"chosen anew in each of {counted(len(rounds), 'fold')}, without its test rows"
    page.heading("Settings", inside * differ)
    rows = [
        (SETTING_NAMES.get(name, name), _tallied(counts))
        for name, counts in values.items()
        if name != "learn" or set(counts) != {"none"}
    ]
    page.table(None, rows, "<<")


def _tallied(counts: Counter[str]) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    return ", ".join(value + f" (x{times})" * (times > 1) for value, times in counts.most_common())
