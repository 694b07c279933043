"""Exact, fast k-nearest-neighbour classification that shows its neighbours."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearkin.estimators import KNeighborsClassifier as KNeighborsClassifier
    from nearkin.estimators import KNeighborsClassifierCV as KNeighborsClassifierCV
    from nearkin.estimators import load as load
    from nearkin.files import read_table as read_table
    from nearkin.selection.condensing import condense as condense
    from nearkin.selection.evaluation import evaluate as evaluate

# Each name is imported on first use, so that `import nearkin` and the command line start at once.
_HOMES = {
    "KNeighborsClassifier": "nearkin.estimators",
    "KNeighborsClassifierCV": "nearkin.estimators",
    "condense": "nearkin.selection.condensing",
    "evaluate": "nearkin.selection.evaluation",
    "load": "nearkin.estimators",
    "read_table": "nearkin.files",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
