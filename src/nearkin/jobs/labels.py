"""A file's label column: which rows have a label, and whether the labels are classes at all."""

import re
from dataclasses import replace

import polars as pl

from nearkin.arrays import Array
from nearkin.files import Table
from nearkin.plurals import counted

_LABEL_NAME = re.compile("(?i)label|class|target|outcome|species|diagnosis|survived")
_MOST_USUAL_CODES = 10
_FEWEST_ROWS_TO_DOUBT = 20
_MOST_CLASSES_PER_ROW, _MOST_CLASSES = 0.8, 50_000
_MOST_SHADES_OF_A_CLASS = 20  # more different fractions than this are measurements


def with_labels(file: Table, label: str) -> Table:
    """Without the rows that have no label."""
    missing = unlabelled(file, label)
    file = _with_one_encoding(file, label)
    if not missing.any():
        return file
    if missing.all():
        raise ValueError(
            f"{file.source}: column {label!r} has no labels. Name the label with --label."
        )
    return file.filter(~missing).noting(left_out(int(missing.sum()), file.rows.filter(missing)[0]))


def unlabelled(file: Table, label: str) -> pl.Series:
    """Which labels are empty or `?`. The word NA is a label like any other."""
    cells = file.frame[label]
    if cells.dtype != pl.String:
        raise ValueError(f"{file.source}: column {label!r} holds {cells.dtype}, not labels.")
    missing = cells.is_null()
    marks = cells == "?"
    # Among other marks, such as ! and +, it is a class.
    if marks.any() and not cells.filter(~marks).str.contains(r"^\W$").any():
        missing |= marks
    return missing


def left_out(count: int, first: int) -> str:
    which = f"row {first}" if count == 1 else f"the first is row {first}"
    return f"left out {counted(count, 'row')} with no label ({which})"


def _with_one_encoding(file: Table, label: str) -> Table:
    """Unicode can write é as one character or as two, and nobody who typed it can tell which."""
    cells = file.frame[label]
    distinct = cells.unique()
    if distinct.str.normalize("NFC").n_unique() == len(distinct):
        return file
    return replace(file, frame=file.frame.with_columns(cells.str.normalize("NFC")))


def spelled_as(labels: pl.Series, classes: Array) -> pl.Series:
    """Each label that differs from a class only in its Unicode encoding, as that class."""
    known, distinct = pl.Series(list(map(str, classes.tolist()))), labels.unique().drop_nulls()
    spellings = dict(zip(known.str.normalize("NFC"), known, strict=True))
    others = distinct.filter(~distinct.is_in(known.implode()))
    pairs = zip(others, others.str.normalize("NFC"), strict=True)
    return labels.replace({label: spellings[plain] for label, plain in pairs if plain in spellings})


def check_classes(file: Table, label: str, is_named: bool, many_classes: bool) -> Table:
    """Ask about a column of IDs or measurements, and note what is merely odd."""
    classes = file.frame[label].unique().sort()
    rows = file.frame.height
    if not many_classes and (doubt := _doubt(classes, rows)):
        column = f"column {label!r}" if is_named else f"the last column, {label!r},"
        raise ValueError(
            f"{file.source}: {column} has {len(classes):,} different values in {rows:,} rows, "
            f"like {doubt}. Is it really the label? If not, name the label with --label; "
            "if so, add --many-classes."
        )
    if len(classes) == 1:
        return file.noting(f"every label is {classes[0]!r}, so every prediction will be too")
    numbers = classes.cast(pl.Float64, strict=False)
    if not numbers.has_nulls() and len(classes) > max(_MOST_SHADES_OF_A_CLASS, rows / 4):
        return file.noting(f"each of the {len(classes):,} numbers in {label!r} counts as a class")
    plain = classes.str.normalize("NFKC").str.to_lowercase().str.replace(r"(\w)[.,;]$", "$1")
    meanings = plain if numbers.has_nulls() else numbers
    if meanings.is_duplicated().any():
        first, second = classes.filter(meanings == meanings.filter(meanings.is_duplicated())[0])[:2]
        return file.noting(f"the labels {first!r} and {second!r} count as different classes")
    return file


def check_last_column(file: Table) -> Table:
    """With a note, if the last column was taken for the label and another seems likelier."""
    *others, last = file.frame.columns
    if _LABEL_NAME.fullmatch(last):
        return file
    classes = file.frame[last].unique()
    are_numbers = not classes.cast(pl.Float64, strict=False).has_nulls()
    if any(map(_LABEL_NAME.fullmatch, others)) or (
        are_numbers and len(classes) > _MOST_USUAL_CODES
    ):
        return file.noting(f"took the last column, {last!r}, for the label; --label names another")
    return file


def _doubt(classes: pl.Series, rows: int) -> str | None:
    if len(classes) > _MOST_SHADES_OF_A_CLASS:
        fractions = classes.str.contains(r"^[-+]?[0-9]*[.,][0-9]*[1-9][0-9]*$")
        if fractions.sum() > len(classes) / 2:
            return "a measurement"
    if rows >= _FEWEST_ROWS_TO_DOUBT and len(classes) > min(
        _MOST_CLASSES_PER_ROW * rows, _MOST_CLASSES
    ):
        return "an ID or a measurement"
    return None


def as_classes(labels: pl.Series) -> pl.Series:
    """Whole numbers where that keeps every spelling, so that 2 sorts before 10; otherwise text."""
    distinct = labels.unique()
    again = distinct.cast(pl.Int64, strict=False).cast(pl.String)
    return labels.cast(pl.Int64) if distinct.eq_missing(again).all() else labels
