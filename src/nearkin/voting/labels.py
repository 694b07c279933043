"""Labels of any type become class numbers, in the sorted order of the classes.

Only the distinct values are ever sorted or inspected. A frame library is used when the labels
come from it, and never imported for labels that do not.
"""

import numbers
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, Ints, is_from

_SAMPLE = 2048  # rows that are enough to meet every common class


class Labels(NamedTuple):
    classes: Array  # sorted and distinct
    codes: Ints  # for each row, its place in `classes`


def encode_outputs(y: Any) -> list[Labels]:
    """The labels of each column of `y`, which is one column or a table of them."""
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    if is_from("polars", "DataFrame", y):
        columns = y.get_columns()
    elif is_from("pandas", "DataFrame", y):
        columns = [column for _, column in y.items()]
    elif is_from("polars", "Series", y) or is_from("pandas", "Series", y):
        columns = [y]
    else:
        columns = _array_columns(y)
    if not columns:
        raise ValueError("y has no columns. Give one label for each row.")
    return [encode_labels(column) for column in columns]


def encode_labels(column: Any) -> Labels:
    """One column of labels. Missing labels and measurements are refused."""
    if is_from("polars", "Series", column):
        distinct, codes = _factorize_polars(column)
    elif is_from("pandas", "Series", column) and column.dtype.kind not in "biuf":
        codes, found = column.factorize(use_na_sentinel=False)
        distinct = np.asarray(found)
    else:
        distinct, codes = _factorize(
            np.asarray(column, object if isinstance(column, list) else None)
        )
    _check_classes(distinct, codes)
    classes, codes = _sorted(distinct, codes.astype(np.int64, copy=False))
    return Labels(np.array(classes.tolist()) if isinstance(column, list) else classes, codes)


def as_objects(values: Array) -> Array:
    """Labels or IDs as Python's own values. NumPy would turn times in nanoseconds into integers."""
    too_fine = values.dtype.kind in "mM" and np.datetime_data(values.dtype)[0] == "ns"
    return (values.astype(f"{values.dtype.kind}8[us]") if too_fine else values).astype(object)


def check_same_kind(labels: Array, known: Array) -> None:
    """NumPy would compare text with numbers and find nothing equal, or turn the numbers to text."""
    if isinstance(labels[0], str) != isinstance(known[0], str):
        raise ValueError(
            f"Mix of label input types: {labels.item(0)!r} is not of the kind of the model's "
            f"labels, such as {known.item(0)!r}."
        )


def _array_columns(y: Any) -> list[Any]:
    if isinstance(y, list) and y and isinstance(y[0], str):
        return [y]
    array = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    if array.ndim not in (1, 2):
        raise ValueError(f"y must be a column or a table of labels, but has shape {array.shape}.")
    if isinstance(y, list | tuple) and array.dtype.kind == "U":
        # NumPy has turned a NaN or a number among the words into a word.
        return np.array(y, dtype=object).reshape(len(y), -1).T.tolist()  # type: ignore[no-any-return]
    return [array] if array.ndim == 1 else list(array.T)


def _factorize(values: Array) -> tuple[Array, Ints]:
    if values.dtype.kind == "O":
        return _factorize_objects(values.tolist())
    if values.dtype.kind in "biu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low <= len(values) + _SAMPLE and high < 2**63:
            return _factorize_small_range(values, low)
    if len(values) <= _SAMPLE:
        return np.unique(values, return_inverse=True)
    common = np.unique(values[:: len(values) // _SAMPLE])
    codes = np.searchsorted(common[:-1], values)
    missed = np.flatnonzero(common[codes] != values)
    rare, rare_codes = np.unique(values[missed], return_inverse=True)
    codes[missed] = len(common) + rare_codes
    return np.concatenate((common, rare)), codes


def _factorize_small_range(values: Array, low: int) -> tuple[Array, Ints]:
    offsets = np.subtract(values, low, dtype=np.int64, casting="unsafe")
    counts = np.bincount(offsets)
    (present,) = counts.nonzero()
    codes = offsets if len(present) == len(counts) else (np.cumsum(counts > 0) - 1)[offsets]
    return (present + low).astype(values.dtype), codes


def _factorize_objects(values: list[object]) -> tuple[Array, Ints]:
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    except TypeError as error:
        raise ValueError(f"Unknown label type: a label must be one value ({error}).") from None
    codes = np.fromiter(map(places.__getitem__, values), np.int64, len(values))
    return np.fromiter(places, object, len(places)), codes


def _factorize_polars(column: Any) -> tuple[Array, Ints]:
    import polars as pl

    if column.null_count():
        raise _missing(column.is_null().arg_max())
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return _factorize(column.to_numpy())
    distinct = column.unique().cast(pl.String)
    return distinct.to_numpy(), column.cast(pl.Enum(distinct)).to_physical().to_numpy()


def _check_classes(distinct: Array, codes: Ints) -> None:
    kind = distinct.dtype.kind
    if kind in "biuUS":
        return
    if kind == "c":
        raise ValueError("Complex data not supported: a label is a whole number, a flag or text.")
    missing = (
        np.array(list(map(_is_missing, distinct)), bool) if kind == "O" else np.isnan(distinct)
    )
    if missing.any():
        raise _missing(int(missing[codes].argmax()))
    if kind == "O":
        distinct = np.array([value for value in distinct if isinstance(value, float | np.floating)])
    if distinct.dtype.kind == "f":
        measured = distinct[np.isinf(distinct) | (distinct != distinct.round())]
        if len(measured):
            what = "infinity" if np.isinf(measured[0]) else measured[0]
            raise ValueError(
                f"Unknown label type: continuous. Input y contains {what}, which is a measurement "
                "and not a class. Group the values into classes, or give them as text."
            )


def _is_missing(value: object) -> bool:
    if isinstance(value, numbers.Number | np.generic):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _missing(row: int) -> ValueError:
    return ValueError(
        f"Input y contains NaN or None: the label of row {row} is missing. "
        "Label such rows or leave them out."
    )


def _sorted(distinct: Array, codes: Ints) -> Labels:
    if distinct.dtype.kind != "O" and (distinct[:-1] < distinct[1:]).all():
        return Labels(distinct, codes)
    try:
        classes, places = np.unique(distinct, return_inverse=True)
    except TypeError:
        kinds = " and ".join(sorted({type(value).__name__ for value in distinct}))
        raise ValueError(
            f"Unknown label type: labels of type {kinds} have no order. Give them all as text."
        ) from None
    return Labels(classes, places[codes])
