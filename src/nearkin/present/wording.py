"""The sentences of an explanation, shared by the terminal and the page. All are safe to print."""

import math
from collections.abc import Sequence
from typing import Any

from nearkin.escaping import printable
from nearkin.features import ColumnWeights, Network, Projection
from nearkin.model import Model
from nearkin.plurals import counted
from nearkin.present.explanation import ClassTie, Explanation, Neighbor, RowTie
from nearkin.present.text import show_cell, show_percent

_POWERS = {1: "Manhattan", 2: "Euclidean", math.inf: "Chebyshev"}
_PROPER = ("euclidean", "manhattan", "chebyshev", "mahalanobis", "hamming", "jaccard", "canberra")
_METRICS = {
    **{name: name.title() for name in (*_PROPER, "gower")},
    "braycurtis": "Bray-Curtis",
    "seuclidean": "standardised Euclidean",
    "sqeuclidean": "squared Euclidean",
    "levenshtein": "edit",
    "normalized_levenshtein": "normalised edit",
}
_MAPS: dict[type, str] = {
    ColumnWeights: "learned column weights",
    Projection: "a learned projection",
    Network: "an autoencoder",
}
_SETTLED = {
    "lowest": "it comes first in sorted order",
    "shrink": "it leads once the farthest neighbours are dropped",
    "nearest": "it has the nearest row",
    "size": "it has more training rows",
}
FAR_OUT = 2
_NAMED_DIFFERENCES, _WORTH_NAMING = 3, 0.1


def describe_method(model: Model, output: int = 0) -> str:
    """Such as `k = 5, uniform weights, Euclidean distance, standard scaling`."""
    features, vote = model.features, model.votes[output].settings
    scale = features.scale
    phrases = [
        f"k = {vote.n_neighbors}",
        f"{vote.weights if isinstance(vote.weights, str) else 'your own'} weights",
        f"{metric_name(model)} distance",
    ]
    if scale is not None and features.settings.metric != "gower":
        phrases.append(f"{scale if isinstance(scale, str) else 'your own'} scaling")
    phrases += [_MAPS.get(type(mapping), "a learned distance") for mapping in features.encoder.maps]
    if features.encoder.forest:
        phrases.append("decision trees")
    if len(model.outputs[output].weights):
        phrases.append("weighted rows")
    if vote.class_weight is not None:
        phrases.append("weighted classes")
    if vote.cost is not None:
        phrases.append("the label of least expected cost")
    if len(model.outputs) > 1:
        phrases.append(f"only output {output} (there are {len(model.outputs)})")
    return ", ".join(phrases)


def subject(explanation: Explanation) -> str:
    return f"Query {explanation.query if explanation.id is None else show_cell(explanation.id)}"


def verdict(explanation: Explanation) -> str:
    """Empty if the true label is unknown."""
    if explanation.truth is None:
        return ""
    return f"WRONG, it is {show_label(explanation.truth)}" if explanation.wrong else "right"


def standing(explanation: Explanation) -> str:
    novelty = explanation.novelty
    if explanation.neighbors[0].distance == 0:
        place = "at no distance from a training row"
    elif novelty <= 1:
        place = "as near to the training rows as they are to each other"
    elif novelty <= FAR_OUT:
        place = "farther out than most training rows"
    else:
        place = "far from all training rows, so the vote says little"
    figure = f"{novelty:.2f}" if novelty < 100 else f"{novelty:.3g}"
    return f"Confidence {show_percent(explanation.confidence)}. Novelty {figure}: {place}."


def is_far_out(explanation: Explanation) -> bool:
    return explanation.novelty > FAR_OUT


def remarks(explanation: Explanation) -> list[str]:
    """On ties, the network and the nearest row of another class."""
    sentences = []
    if explanation.row_tie:
        sentences.append(_row_tie(explanation.row_tie))
    if explanation.class_tie:
        sentences.append(_class_tie(explanation.class_tie, explanation.prediction))
    if explanation.ensemble:
        part = explanation.ensemble.part
        sentences.append(
            f"The vote is {show_percent(1 - part)} the neighbours' and "
            f"{show_percent(part)} a neural network's."
        )
    return sentences + _rival(explanation)


def distance_text(explanation: Explanation, row: Neighbor) -> str:
    """Without decimals if all the distances are whole, as those between strings are."""
    distance = row.distance
    if distance and not 1e-3 <= distance < 1e7:
        return f"{distance:.3e}"
    whole = distance.is_integer() and all(n.distance.is_integer() for n in explanation.neighbors)
    return f"{distance:.{0 if whole else 4 if distance < 1000 else 1}f}"


def show_label(label: object) -> str:
    return show_cell(label, 80)


def metric_name(model: Model) -> str:
    settings, metric = model.features.settings, model.features.metric
    if callable(settings.metric) or settings.metric == "pyfunc":
        return "your own"
    name = settings.metric if metric.name == "joined" or settings.metric == "gower" else metric.name
    if name in ("minkowski", "auto", None):
        return _POWERS.get(metric.p, f"Minkowski (p = {metric.p:g})")
    return _METRICS.get(str(name), str(name))


def _row_tie(tie: RowTie) -> str:
    places = "the last place" if tie.places == 1 else f"the last {tie.places} places"
    outcome = {
        "share": "they share the weight evenly",
        "all": "all of them vote",
        "first": "the earliest rows vote",
    }[tie.rule]
    return f"{f'{tie.rows:,}' if tie.rows else 'Several'} rows tie for {places}; {outcome}."


def _class_tie(tie: ClassTie, winner: object) -> str:
    start = f"{_series_of(tie.classes)} tie in the vote" if tie.classes else "Expected costs tie"
    return f"{start}; {show_label(winner)} wins because {_SETTLED[tie.rule]}."


def _rival(explanation: Explanation) -> list[str]:
    rival, differences = explanation.rival, explanation.differences
    if rival is None:
        return []
    name = show_cell(rival.id, 40)
    name = f"'{name}'" if isinstance(rival.id, str) else f"{printable(explanation.id_name)} {name}"
    name += f" ({show_label(rival.label)})"
    sentence = f"The nearest of another class is {name}, at {distance_text(explanation, rival)}."
    if len(explanation.values) < 2 or not differences:
        return [sentence]
    shares = rival.contributions
    weighty = [name for name in differences if not shares or shares[name] >= _WORTH_NAMING]
    details = [
        f"{printable(name)} ({show_cell(rival.values[name], 30)}, "
        f"not {show_cell(explanation.values[name], 30)})"
        for name in (weighty or differences)[:_NAMED_DIFFERENCES]
    ]
    rest = len(differences) - len(details)
    if rest and not shares:
        details.append(counted(rest, "more column"))
    return [f"{sentence} It differs {'most ' if rest and shares else ''}in {_joined(details)}."]


def _series_of(labels: Sequence[Any], most: int = 5) -> str:
    names = [show_label(label) for label in labels[:most]]
    return _joined(names + [f"{len(labels) - most:,} more"] * (len(labels) > most))


def _joined(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
