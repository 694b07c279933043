"""Showing why: explanations as text, HTML, JSON and frames, then pictures and the report.

`explanations` keeps the arrays that the vote left behind, and `records` turns a few queries at a
time into plain values. The views for people (`terminal`, `html`) are drawn from those records, with
the sentences of `wording`. Those for programs (`frames`, `bulk_json`) come from the arrays.
`plots` and `report` need Plotly, so they are not imported here.
"""

from nearkin.present.explanation import Explanation, Neighbor
from nearkin.present.explanations import Explanations, explain, explain_batches, write_json

__all__ = [
    "Explanation",
    "Explanations",
    "Neighbor",
    "explain",
    "explain_batches",
    "write_json",
]
