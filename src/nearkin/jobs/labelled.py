"""Reading a table to learn from: which column is the label, and what each of the others is for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from nearkin import datasets, features, progress
from nearkin.arrays import Floats, Ints
from nearkin.cells import parse_numbers
from nearkin.errors import naming_rows
from nearkin.features import Column, FeatureSettings, Role, Schema
from nearkin.files import ReadOptions, Table, read_whole
from nearkin.files.sources import Source, local_path
from nearkin.jobs.labels import as_classes, check_classes, check_last_column, with_labels
from nearkin.jobs.names import find_column, place_of, unused_name
from nearkin.selection.evaluation import Examples
from nearkin.voting.labels import encode_labels

GivenRole = str | Sequence[str]
_READ_AS_VALUES = (Role.NUMBER, Role.DATE)


@dataclass(frozen=True, kw_only=True)
class Columns:
    """What the user says of the columns, each by its name or its number from 1."""

    label: str | None = None
    """By default the last column; a bundled table knows its own."""
    id: str | None = None
    ignore: Sequence[str] = ()
    """An item may list several, with commas between."""
    roles: Mapping[str, GivenRole] = field(default_factory=dict)
    """A role's name, or the levels of an ordered category from the lowest."""
    group: str | None = None
    """Rows that share its value stay in one fold. It is no feature, unless it is given a role."""
    weight: str | None = None
    """Multiplies each row's vote. It is no feature either."""
    many_classes: bool = False
    """Accept a label that differs in nearly every row."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows of a file that have a label."""

    file: Table
    """With every column, and with notes for the user."""
    numbers: pl.Series
    """Each row's place, from 0, among all the file's rows of data."""
    label: str
    labels: pl.Series
    roles: Mapping[str, GivenRole]
    groups: Ints | None
    weights: Floats | None
    options: ReadOptions

    def __len__(self) -> int:
        return len(self.labels)

    def examples(
        self, settings: FeatureSettings, numbered: bool = False, n_jobs: int | None = None
    ) -> Examples:
        """With each column read by its role.

        Rows with no ID go by their places, which shift when some are left out. So if some were,
        or if the caller is about to and asks for `numbered`, their places become an ID column.
        """
        frame = columns_to_keep(self.file.frame, self.label, self.roles)
        with naming_rows(self.file.place), progress.task("Reading the columns"):
            given = replace(settings, roles=self.roles, detect_ids=True)
            table = _with_date_order(features.read_training(frame, given, n_jobs), self.file)
        if (numbered or self.numbers[-1] >= len(self)) and not table.schema.places(Role.ID):
            table = _with_ids(
                table, self.numbers.alias(unused_name("row", self.file.frame.columns))
            )
        return Examples(table, encode_labels(self.labels), self.groups, self.weights)


def read_labelled(
    source: Source, columns: Columns | None = None, options: ReadOptions | None = None
) -> Labelled:
    """Labels, IDs and categories stay as typed. A row with no label is left out, with a note."""
    columns, options = columns or Columns(), options or ReadOptions()
    wanted = columns.label or _bundled_label(source)
    with progress.task("Reading"):
        whole = read_whole(source, replace(options, text=kept_as_typed(wanted, columns)))
    label, group, weight, roles = name_columns(columns, wanted, whole)
    file = check_classes(with_labels(whole, label), label, bool(wanted), columns.many_classes)
    file = file if wanted else check_last_column(file)
    return Labelled(
        file,
        whole.rows.search_sorted(file.rows).cast(pl.Int64),
        label,
        as_classes(file.frame[label]),
        roles,
        _groups(file, group) if group else None,
        read_weights(file, weight) if weight else None,
        options,
    )


def name_columns(
    columns: Columns, wanted: str | None, whole: Table
) -> tuple[str, str | None, str | None, dict[str, GivenRole]]:
    """The label's column, the group's and the weight's, and the roles, by the file's own names."""
    _check_size(whole)

    def find(name: str | None, option: str) -> str | None:
        return find_column(name, whole.frame.columns, option, whole.source) if name else None

    label = find(wanted, "--label") or whole.frame.columns[-1]
    group, weight = find(columns.group, "--group"), find(columns.weight, "--sample-weight")
    roles = {name: Role.IGNORED for name in (group, weight) if name} | _roles(columns, whole)
    if label in roles:
        raise ValueError(
            f"{whole.source}: column {label!r} is the label, so it can have no other role. "
            "If the label is another column, name it with --label."
        )
    return label, group, weight, roles


def _check_size(file: Table) -> None:
    if file.frame.is_empty():
        raise ValueError(f"{file.source} has no rows to learn from.")
    if file.frame.width < 2:
        raise ValueError(
            f"{file.source} has only one column, and it takes two: a label and something to "
            "compare rows by. If its cells hold several columns, give --delimiter."
        )


def _bundled_label(source: Source) -> str | None:
    name = str(source)
    is_bundled = name in datasets.LABEL_COLUMNS and local_path(source) == datasets.path_of(name)
    return datasets.LABEL_COLUMNS[name] if is_bundled else None


def kept_as_typed(label: str | None, columns: Columns) -> list[str | int]:
    names = [label, columns.id, columns.group, *columns.ignore]
    names += [part for item in columns.ignore for part in item.split(",")]
    names += [name for name, role in columns.roles.items() if role not in _READ_AS_VALUES]
    given = [name for name in names if name]
    places = [place for place in map(place_of, given) if place is not None]
    return [*given, *places] if label else [*given, *places, -1]


def _roles(columns: Columns, file: Table) -> dict[str, GivenRole]:
    names = file.frame.columns
    given: list[tuple[str, str, GivenRole]] = [
        (part.strip(), "--ignore", Role.IGNORED)
        for item in columns.ignore
        for part in ([item] if item in names else item.split(","))
    ]
    given += [(name, "--role", role) for name, role in columns.roles.items()]
    given += [(columns.id, "--id", Role.ID)] if columns.id else []
    return {find_column(name, names, option, file.source): role for name, option, role in given}


def _groups(file: Table, name: str) -> Ints:
    cells = file.frame[name]
    if cells.has_nulls():
        place = file.place(cells.is_null().arg_true()[0])
        raise ValueError(f"{place}, column {name!r}: the group is blank. Give every row one.")
    return encode_labels(cells).codes


def columns_to_keep(
    frame: pl.DataFrame, label: str, roles: Mapping[str, GivenRole]
) -> pl.DataFrame:
    """Ignored columns are blanked: a model keeps its rows, and they may hold secrets."""
    blank = pl.repeat(None, len(frame), dtype=pl.String, eager=True)
    return pl.DataFrame(
        {
            cells.name: blank if roles.get(cells.name) == Role.IGNORED else cells
            for cells in frame
            if cells.name != label
        }
    )


def read_weights(file: Table, name: str) -> Floats:
    weights = parse_numbers(file.frame[name])
    wrong = (~weights.is_finite() | (weights < 0)).fill_null(True).arg_true()
    if len(wrong):
        raise ValueError(
            f"{file.place(wrong[0])}, column {name!r}: a weight must be a number, 0 or more. "
            "Use 0 to keep a row from voting."
        )
    return weights.to_numpy()


def _with_date_order(table: features.Table, file: Table) -> features.Table:
    """A later file may not show whether 01/02 is in January. This one did."""
    listed = tuple(
        replace(column, date_order=column.date_order or file.date_order)
        if column.role == Role.DATE
        else column
        for column in table.schema.listed
    )
    return replace(table, schema=replace(table.schema, listed=listed))


def _with_ids(table: features.Table, ids: pl.Series) -> features.Table:
    listed = (
        *table.schema.listed,
        Column(ids.name, Role.ID, "added: its place in the file, from 0"),
    )
    schema = Schema("frame", len(listed), tuple(column.name for column in listed), listed)
    return replace(table, schema=schema, originals=table.frame.with_columns(ids))
