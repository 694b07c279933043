"""From a user's rows to points and a metric: fitted once, then replayed.

    X --inputs, roles, columns--> Table --encoder--> Points

`read_training` decides each column's role and reads it into a Table. That is the costly step, so
tuning does it once and hands `table.take(rows)` to `Features.fit` and `Features.transform`.
"""

from nearkin.features.fitted import Features
from nearkin.features.forest import Forest
from nearkin.features.growth import extend
from nearkin.features.inputs import read_training
from nearkin.features.maps import ColumnWeights, Map, Network, Projection
from nearkin.features.schema import Column, Role, Schema
from nearkin.features.settings import ENCODINGS, SCALES, FeatureSettings
from nearkin.features.summary import Summary
from nearkin.features.table import Surprise, Table, merge_surprises

__all__ = [
    "ENCODINGS",
    "SCALES",
    "Column",
    "ColumnWeights",
    "FeatureSettings",
    "Features",
    "Forest",
    "Map",
    "Network",
    "Projection",
    "Role",
    "Schema",
    "Summary",
    "Surprise",
    "Table",
    "extend",
    "merge_surprises",
    "read_training",
]
