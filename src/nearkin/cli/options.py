"""The arguments, and the groups of options that say how to read a table and its rows."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.cli import messages

if TYPE_CHECKING:
    from nearkin.files import ReadOptions
    from nearkin.jobs.labelled import Columns, GivenRole, Labelled
    from nearkin.jobs.queries import Queries
    from nearkin.jobs.sharding import Partitioned
    from nearkin.model import Model


_DATA = "A file, - for standard input, a database URL, or iris, glass, penguins or points."
_ROLES = ("number", "category", "ordered", "date", "text", "id", "ignored")


def option(
    names: str, metavar: str | None, help: str, panel: str | None = None, **more: Any
) -> Any:
    """An option, given as it is to be listed. Its help states its default in words."""
    return typer.Option(
        *names.split(),
        metavar=metavar,
        help=help,
        rich_help_panel=panel,
        show_default=False,
        **more,
    )


Data = Annotated[str, typer.Argument(metavar="DATA", help=_DATA)]
OptionalData = Annotated[str | None, typer.Argument(metavar="DATA", help=_DATA, show_default=False)]
ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help="A file that train wrote.")]
Json = Annotated[bool, option("--json", None, "Print JSON, for programs.")]
Scheduler = Annotated[
    str | None,
    option(
        "--scheduler", "ADDRESS", "Run on this Dask cluster; local starts a worker for each core."
    ),
]
Threads = Annotated[
    int | None, option("--threads", "N", "Threads to search with. Default: all cores.", min=1)
]


def on_cluster(scheduler: str | None, threads: int | None) -> AbstractContextManager[object]:
    if scheduler is None:
        return nullcontext()
    from nearkin.cluster import connect

    return connect(scheduler, workers=threads)


def open_model(path: str) -> Model:
    from nearkin.cluster import load_model

    try:
        return load_model(path)
    except FileNotFoundError:
        raise ValueError(f"{path}: there is no such model. nearkin train makes one.") from None


def _reading(names: str, metavar: str | None, help: str) -> Any:
    return option(names, metavar, help, "Reading DATA (each is worked out unless given)")


@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: Annotated[
        str | None, _reading("--sheet", "NAME", "A workbook's sheet, by name or number.")
    ] = None
    table: Annotated[str | None, _reading("--table", "NAME", "A database's table.")] = None
    query: Annotated[str | None, _reading("--query", "SQL", "A query, in place of --table.")] = None
    encoding: Annotated[
        str | None, _reading("--encoding", "NAME", "Of a text file: utf-8, cp1252, gbk...")
    ] = None
    delimiter: Annotated[
        str | None, _reading("--delimiter", "CHAR", "One character, or tab, space or none.")
    ] = None
    decimal: Annotated[str | None, _reading("--decimal", "MARK", "The decimal mark: . or ,")] = None
    date_format: Annotated[
        str | None, _reading("--date-format", "FORMAT", "dmy, mdy or a pattern like %Y%m%d.")
    ] = None
    header: Annotated[
        int | None, _reading("--header", "ROW", "The row, from 1, that names the columns.")
    ] = None
    no_header: Annotated[bool, _reading("--no-header", None, "No row names the columns.")] = False

    @property
    def options(self) -> ReadOptions:
        from nearkin.files import ReadOptions

        if self.encoding in ("onehot", "effect", "autoencoder"):
            raise ValueError(
                f"--encoding is that of a text file. Try --categories {self.encoding}."
            )
        if self.no_header and self.header is not None:
            raise ValueError("Give --header or --no-header, not both.")
        return ReadOptions(
            sheet=self.sheet,
            table=self.table,
            query=self.query,
            encoding=self.encoding,
            delimiter=self.delimiter,
            decimal=self.decimal,
            date_format=self.date_format,
            header=False if self.no_header else self.header,
        )


def _column(names: str, metavar: str | None, help: str) -> Any:
    return option(names, metavar, help, "Columns (by name, or by number from 1)")


@dataclass(frozen=True, kw_only=True)
class Labelling:
    label: Annotated[
        str | None, _column("--label", "COLUMN", "What to predict. Default: the last column.")
    ] = None
    id: Annotated[
        str | None, _column("--id", "COLUMN", "Names the rows, and enters no distance.")
    ] = None
    ignore: Annotated[
        list[str] | None, _column("--ignore", "COLUMNS", "Left out. Repeat it, or use commas.")
    ] = None
    role: Annotated[
        list[str] | None,
        _column(
            "--role",
            "COLUMN=ROLE",
            f"One of {', '.join(_ROLES)}; or levels in order, as in size=S,M,L. May be repeated.",
        ),
    ] = None
    group: Annotated[
        str | None, _column("--group", "COLUMN", "Rows that share its value stay in one fold.")
    ] = None
    sample_weight: Annotated[
        str | None, _column("--sample-weight", "COLUMN", "Multiplies each row's vote.")
    ] = None
    many_classes: Annotated[
        bool, _column("--many-classes", None, "Accept a label that differs in nearly every row.")
    ] = False

    def read(self, data: str, reading: Reading, keep_text: bool = False) -> Labelled:
        """The labelled rows of DATA. Whatever was left out is noted at once."""
        from nearkin.jobs.labelled import read_labelled

        options = replace(reading.options, keep_text=keep_text)
        return _noted(read_labelled(data, self._columns(), options))

    def read_partitioned(self, data: str, reading: Reading) -> Partitioned:
        """The same, left on the cluster."""
        from nearkin.jobs.sharding import read_partitioned

        return _noted(read_partitioned(data, self._columns(), reading.options))

    def _columns(self) -> Columns:
        from nearkin.jobs.labelled import Columns

        return Columns(
            label=self.label,
            id=self.id,
            ignore=self.ignore or (),
            roles=dict(map(_role, self.role or ())),
            group=self.group,
            weight=self.sample_weight,
            many_classes=self.many_classes,
        )


def _noted[Rows: Labelled](rows: Rows) -> Rows:
    messages.note(f"{rows.file.source}: {note}" for note in rows.file.notes)
    return rows


def _role(given: str) -> tuple[str, GivenRole]:
    column, _, role = given.rpartition("=")
    if column and "," in role:
        return column, [level.strip() for level in role.split(",")]
    if not column or role.lower() not in _ROLES:
        raise ValueError(
            f"--role takes COLUMN=ROLE, not {given!r}. The roles are {', '.join(_ROLES)}; "
            "or list an ordered category's levels, as in size=S,M,L."
        )
    return column, role.lower()


@dataclass(frozen=True, kw_only=True)
class Asking:
    """Which rows to put to a model."""

    row: Annotated[
        list[str] | None,
        option("--row", "VALUES", "In place of DATA: 7,3,4.8,1.5 or a=1,b=2. May be repeated."),
    ] = None
    id: Annotated[
        str | None, option("--id", "COLUMN", "Names the rows. Default: the model's ID column.")
    ] = None

    def queries(self, model: Model, data: str | None, reading: Reading) -> Queries:
        from nearkin.jobs.queries import Queries

        return Queries(model, data, reading.options, self.row or (), self.id)
