"""Condensing: keeping only the rows that a nearest-neighbour rule needs.

`methods` chains the rules (`hart`, `gates`, `wilson`, `repeats`) over one `Space`. `tables` applies
a method to a user's rows, `models` to a fitted model, and `report` measures what it costs.
"""

from nearkin.selection.condensing.methods import CONFLICT, METHODS, Condensed, Condenser, Seed
from nearkin.selection.condensing.models import condense_model
from nearkin.selection.condensing.report import CondensingReport, report_condensing
from nearkin.selection.condensing.space import Space
from nearkin.selection.condensing.tables import condense

__all__ = [
    "CONFLICT",
    "METHODS",
    "Condensed",
    "Condenser",
    "CondensingReport",
    "Seed",
    "Space",
    "condense",
    "condense_model",
    "report_condensing",
]
