"""The bundled tables, as features and labels."""

from nearkin import read_table
from nearkin.datasets import LABEL_COLUMNS, path_of


def bundled(name):
    table = read_table(path_of(name))
    return table.drop(LABEL_COLUMNS[name]), table[LABEL_COLUMNS[name]]
