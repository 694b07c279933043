"""One prediction and its reasons, as plain values that owe nothing more to the model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from nearkin.present.text import as_json, is_blank

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

_PLAIN_WIDTH = 100


class Neighbor(NamedTuple):
    """A training row. With `count` above 1, that many tied rows of one class, named by one."""

    row: int
    id: Any
    label: Any
    distance: float
    weight: float  # its part of the neighbours' vote
    count: int  # type: ignore[assignment]
    values: dict[str, Any]  # unscaled, by column
    contributions: dict[str, float] | None  # each column's share of the distance

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": as_json(self.id),
            "row": self.row,
            "label": as_json(self.label),
            "distance": self.distance,
            "weight": self.weight,
            "count": self.count,
            "values": _json_values(self.values),
            "contributions": self.contributions,
        }


class RowTie(NamedTuple):
    """More rows were as far as the k-th than there were places for."""

    rows: int | None  # None under ties="first", which does not count them
    places: int
    rule: str  # the value of `ties`


class ClassTie(NamedTuple):
    classes: list[Any]  # empty where it is expected costs that tied
    rule: str  # what settled it: shrink, nearest, size or lowest


class Blend(NamedTuple):
    """The two halves of an ensemble's vote, each from class to share."""

    part: float  # the network's
    network: dict[Any, float]
    neighbors: dict[Any, float]


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it, show it in a notebook, or call `to_dict` for JSON."""

    query: int  # its number, from 0
    id: Any  # None if the queries have no IDs
    values: dict[str, Any]
    prediction: Any
    truth: Any  # None if unknown
    confidence: float
    novelty: float
    votes: dict[Any, float]  # from class to share
    neighbors: list[Neighbor]
    rival: Neighbor | None  # the nearest row of another class than the prediction
    row_tie: RowTie | None
    class_tie: ClassTie | None
    ensemble: Blend | None
    method: str  # the settings, in words
    id_name: str  # what the neighbours' IDs are called

    @property
    def wrong(self) -> bool:
        return self.truth is not None and bool(self.truth != self.prediction)

    @property
    def differences(self) -> list[str]:
        """The columns in which the rival differs from the query, the weightiest first."""
        if self.rival is None:
            return []
        theirs, shares = self.rival.values, self.rival.contributions or {}
        names = [name for name, value in self.values.items() if differ(value, theirs[name])]
        return sorted(names, key=lambda name: -shares.get(name, 0))

    def to_dict(self) -> dict[str, Any]:
        """Only what strict JSON can hold."""
        return {
            "query": self.query,
            "id": as_json(self.id),
            "prediction": as_json(self.prediction),
            "truth": as_json(self.truth),
            "wrong": None if self.truth is None else self.wrong,
            "confidence": self.confidence,
            "novelty": as_json(self.novelty),
            "votes": _json_votes(self.votes),
            "values": _json_values(self.values),
            "neighbors": [neighbor.to_dict() for neighbor in self.neighbors],
            "rival": self.rival and {**self.rival.to_dict(), "differences": self.differences},
            "row_tie": self.row_tie and self.row_tie._asdict(),
            "class_tie": self.class_tie
            and {"classes": [*map(as_json, self.class_tie.classes)], "rule": self.class_tie.rule},
            "ensemble": self.ensemble
            and {
                "part": self.ensemble.part,
                "network": _json_votes(self.ensemble.network),
                "neighbors": _json_votes(self.ensemble.neighbors),
            },
        }

    def __repr__(self) -> str:
        from nearkin.present.terminal import plain_text

        return plain_text(self, _PLAIN_WIDTH)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        from nearkin.present.terminal import render

        return render(self, options.max_width, options.ascii_only)

    def _repr_html_(self) -> str:
        from nearkin.present.html import notebook_html

        return notebook_html([self])


def differ(one: Any, other: Any) -> bool:
    """Two blanks are alike. Other items go by their text, since `==` may give no plain answer."""
    if is_blank(one) or is_blank(other):
        return is_blank(one) != is_blank(other)
    plain = isinstance(one, int | float) and isinstance(other, int | float)
    return bool(one != other if plain else str(one) != str(other))


def _json_values(values: dict[str, Any]) -> dict[str, object]:
    return dict(zip(values, map(as_json, values.values()), strict=True))


def _json_votes(votes: dict[Any, float]) -> dict[str, float]:
    return {str(as_json(label)): share for label, share in votes.items()}
