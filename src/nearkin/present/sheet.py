"""The two tables of an explanation as text, before a terminal or a page lays them out."""

from itertools import accumulate
from typing import Any, Literal, NamedTuple

from nearkin.plurals import counted
from nearkin.present.explanation import Explanation, Neighbor, differ
from nearkin.present.text import show_cell, show_percent
from nearkin.present.wording import distance_text, show_label

_FEWEST_LINES, _MOST_LINES, _MOST_VOTES = 10, 40, 8
_SLIGHT_WEIGHT = 0.05  # the farthest neighbours, with so little between them, are left out


class Cell(NamedTuple):
    text: str
    share: float = 0  # of the distance
    same: bool = False  # as the query's

    @property
    def percent(self) -> str:
        return show_percent(self.share) if self.share > 0.005 else ""


class Line(NamedTuple):
    """A neighbour is `for` or `against` the prediction. A `rival` line is of a row not listed."""

    kind: Literal["query", "for", "against", "rival"]
    name: str
    label: Any
    distance: str
    weight: str
    cells: list[Cell]

    @property
    def label_text(self) -> str:
        return "" if self.label is None else show_label(self.label)


class Sheet(NamedTuple):
    """The query, its neighbours and its rival, in the columns that matter most."""

    columns: list[str]
    lines: list[Line]
    unlisted: list[Neighbor]

    @classmethod
    def of(cls, explanation: Explanation, columns: list[str]) -> Sheet:
        own = [Cell(show_cell(explanation.values[name])) for name in columns]
        lines = [Line("query", "query", None, "", "", own)] if columns else []
        shown, rival = _worth_listing(explanation), explanation.rival
        lines += [_line(explanation, neighbor, columns) for neighbor in shown]
        if rival and not any(one.row == rival.row and one.count == 1 for one in shown):
            line = _line(explanation, rival, columns)
            lines.append(line._replace(kind="rival", weight=line.weight if rival.weight else ""))
        return cls(columns, lines, explanation.neighbors[len(shown) :])

    @property
    def has_shares(self) -> bool:
        return any(cell.percent for line in self.lines for cell in line.cells)

    def footnote(self, explanation: Explanation) -> str:
        hidden, notes = len(explanation.values) - len(self.columns), []
        if self.has_shares:
            notes.append("Percentages are each column's share of the distance.")
        missing = [counted(hidden, "more column")] * (hidden > 0)
        if self.unlisted:
            rows = counted(sum(one.count for one in self.unlisted), "farther neighbour")
            weight = show_percent(sum(one.weight for one in self.unlisted))
            missing.append(f"{rows}, with {weight} of the weight")
        return " ".join(notes + [f"Not shown: {' and '.join(missing)}."] * bool(missing))


class VoteLine(NamedTuple):
    label: Any
    label_text: str
    share: float
    halves: str  # of an ensemble


def by_importance(explanation: Explanation) -> list[str]:
    """The columns, from the one that adds most to the distances or differs most often."""
    rows = [*_worth_listing(explanation), *filter(None, [explanation.rival])]
    totals = dict.fromkeys(explanation.values, 0.0)
    for row in rows:
        for name, value in explanation.values.items():
            shares = row.contributions
            totals[name] += shares[name] if shares else differ(value, row.values[name])
    return sorted(totals, key=totals.__getitem__, reverse=True)


def vote_lines(explanation: Explanation) -> list[VoteLine]:
    """The prediction, then the other classes that got votes; the smallest of many as one line."""
    votes, winner, blend = explanation.votes, explanation.prediction, explanation.ensemble
    others = [label for label in votes if label != winner and votes[label] >= 0.00005]
    ranked = [winner, *sorted(others, key=votes.__getitem__, reverse=True)]
    named = ranked if len(ranked) <= _MOST_VOTES else ranked[: _MOST_VOTES - 1]
    lines = []
    for label in named:
        halves = blend and (
            f"neighbours {blend.neighbors.get(label, 0):.4f}, "
            f"network {blend.network.get(label, 0):.4f}"
        )
        lines.append(VoteLine(label, show_label(label), votes.get(label, 0), halves or ""))
    if rest := ranked[len(named) :]:
        share = sum(votes[label] for label in rest)
        lines.append(VoteLine(None, counted(len(rest), "other class", "other classes"), share, ""))
    return lines


def _worth_listing(explanation: Explanation) -> list[Neighbor]:
    neighbors = explanation.neighbors[:_MOST_LINES]
    reached = accumulate(one.weight for one in neighbors)
    return neighbors[: max(_FEWEST_LINES, 1 + sum(total < 1 - _SLIGHT_WEIGHT for total in reached))]


def _line(explanation: Explanation, row: Neighbor, columns: list[str]) -> Line:
    shares, own = row.contributions or {}, explanation.values
    if row.count > 1:
        name, cells = f"{row.count:,} more", [Cell("")] * len(columns)
    else:
        name, values = show_cell(row.id, 40), row.values
        cells = [
            Cell(show_cell(values[c]), shares.get(c, 0), not differ(values[c], own[c]))
            for c in columns
        ]
    weight = f"{row.weight:.4f}" if row.weight == 0 or row.weight >= 1e-4 else f"{row.weight:.0e}"
    distance, agrees = distance_text(explanation, row), row.label == explanation.prediction
    return Line("for" if agrees else "against", name, row.label, distance, weight, cells)
