"""What there is to know about a model, in plain values that JSON can hold."""

from typing import Any

import numpy as np

from nearkin.features import Column, Features, Role
from nearkin.model import Model
from nearkin.model.tuning import TUNED, Tuning


def describe(model: Model) -> dict[str, Any]:
    """Its rows, classes, columns and settings, and how those were chosen."""
    voters, history = model.outputs[0], model.history
    return {
        "source": history.get("source"),
        "label": history.get("label"),
        "rows": len(model),
        "classes": dict(zip(map(str, voters.classes), voters.sizes.tolist(), strict=True)),
        "columns": list(map(_column, model.features.columns)),
        "settings": settings_of(model),
        "chosen": _chosen(model),
        "tuning": model.tuning and _tuning(model.tuning),
        "calibration_rows": len(model.calibration) if model.calibration else 0,
        "condensed": history.get("condensed"),
        "notes": history.get("notes", []),
    }


def settings_of(model: Model) -> dict[str, Any]:
    """By the names of the classifier's parameters."""
    features, vote = model.features, model.vote_settings
    given = features.settings
    settings = {
        "n_neighbors": vote.n_neighbors,
        "weights": vote.weights,
        "metric": metric_of(features),
        "scale": "none" if features.scale is None else features.scale,
        "learn": model.history.get("learned", "none"),
        "ties": vote.ties,
        "tie_break": vote.tie_break,
        "encoding": given.encoding,
        "algorithm": model.rows.settings.algorithm,
    }
    unusual = {
        "p": given.p if settings["metric"] == "minkowski" else None,
        "metric_params": given.metric_params,
        "class_weight": vote.class_weight,
        "cost": vote.cost,
        "ensemble": model.ensemble and {"network_part": model.ensemble.part},
    }
    settings |= {name: value for name, value in unusual.items() if value is not None}
    return {name: _plain(value) for name, value in settings.items()}


def metric_of(features: Features) -> object:
    """The metric as given, or as the data settled it."""
    given, name = features.settings, features.metric.name
    if not given.metric_is_open:
        return given.metric
    return name if name in ("cosine", "levenshtein") else "euclidean"


def _chosen(model: Model) -> list[str]:
    candidates = model.tuning.candidates if model.tuning else {}
    varied = [name for name, values in candidates.items() if len(set(values)) > 1]
    left_open = [name for name in model.history.get("chosen", ()) if name != "learn"]
    return [name for name in TUNED if name in varied or name in left_open]


def _column(column: Column) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": column.name, "role": str(column.role), "reason": column.reason}
    if column.role in (Role.CATEGORY, Role.ORDERED):
        entry["levels"] = len(column.levels)
    return entry


def _tuning(tuning: Tuning) -> dict[str, Any]:
    """The winner's score is flattered by its having won, and its name says so."""
    by = {name: tuning.by(name) for name in TUNED}
    return {
        "candidates": len(tuning.scores),
        "validation": tuning.validation,
        "scoring": tuning.scoring,
        "criterion": tuning.criterion,
        "optimistic_score": _plain(tuning.scores[tuning.best]),
        "best_score_by": _plain({name: scores for name, scores in by.items() if len(scores) > 1}),
    }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not np.isfinite(value):
        return None if np.isnan(value) else str(value)
    return getattr(value, "__name__", "function") if callable(value) else value
