"""Pictures of a model. Each function returns a Plotly figure, to `show`, restyle or save.

A model is a fitted estimator or a `Model`. With several columns of labels, the first is drawn.
"""

from importlib.util import find_spec

if find_spec("plotly") is None:
    raise ModuleNotFoundError(
        "Pictures need Plotly. Install nearkin with its `plot` extra, or run: pip install plotly",
        name="plotly",
    )

from nearkin.present.plots.axes import telling_columns
from nearkin.present.plots.confusion import confusion
from nearkin.present.plots.regions import regions
from nearkin.present.plots.scatter import condensed, scatter
from nearkin.present.plots.scores import score_by_k
from nearkin.present.plots.weights import column_weights

__all__ = [
    "column_weights",
    "condensed",
    "confusion",
    "regions",
    "scatter",
    "score_by_k",
    "telling_columns",
]
