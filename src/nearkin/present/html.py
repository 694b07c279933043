"""Explanations as HTML. The templates escape every value, so users' text stays text."""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import jinja2

from nearkin.escaping import printable
from nearkin.plurals import counted
from nearkin.present import wording
from nearkin.present.explanation import Explanation
from nearkin.present.palette import Look, look_of
from nearkin.present.sheet import Sheet, VoteLine, by_importance, vote_lines
from nearkin.present.text import show_cell, show_percent

_MOST_COLUMNS = 16


class Card(NamedTuple):
    """What the template needs to draw one explanation."""

    explanation: Explanation
    sheet: Sheet
    votes: list[VoteLine]
    looks: dict[Any, Look]

    @classmethod
    def of(cls, explanation: Explanation) -> Card:
        chosen = set(by_importance(explanation)[:_MOST_COLUMNS])
        sheet = Sheet.of(explanation, [name for name in explanation.values if name in chosen])
        looks = {label: look_of(number) for number, label in enumerate(explanation.votes)}
        return cls(explanation, sheet, vote_lines(explanation), looks)


def notebook_html(explanations: Iterable[Explanation], note: str = "") -> str:
    return template("notebook.html").render(cards=map(Card.of, explanations), note=note)


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nearkin.present"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, counted=counted)
    environment.filters.update(printable=printable, cell=show_cell, percent=show_percent)
    return environment
