"""Tables in and out, and the model file.

Reading runs one way. `streams` turns bytes into UTF-8 lines. A format's module (`delimited`,
`excel`, `arff`, `records`, `sql`) turns those into batches of cells; for text and Excel, `layout`
finds the header and `grid` tidies what is under it. `column_types` then types the columns.

Names are imported on first use, so that opening a model does not load the table readers.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearkin.files.atomic import atomic_output as atomic_output
    from nearkin.files.atomic import check_output as check_output
    from nearkin.files.model_file import load_model as load_model
    from nearkin.files.model_file import save_model as save_model
    from nearkin.files.options import ReadOptions as ReadOptions
    from nearkin.files.reading import read_batches as read_batches
    from nearkin.files.reading import read_table as read_table
    from nearkin.files.reading import read_whole as read_whole
    from nearkin.files.sources import describe_source as describe_source
    from nearkin.files.table import Table as Table
    from nearkin.files.writing import write_table as write_table

_HOMES = {
    "ReadOptions": "options",
    "Table": "table",
    "atomic_output": "atomic",
    "check_output": "atomic",
    "describe_source": "sources",
    "load_model": "model_file",
    "read_batches": "reading",
    "read_table": "reading",
    "read_whole": "reading",
    "save_model": "model_file",
    "write_table": "writing",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
