"""A fitted classifier: features, searchable rows, labels and a vote. It needs no scikit-learn."""

from nearkin.model.diagonal import diagonal
from nearkin.model.fitted import Model
from nearkin.model.results import Answers, Calibration, Ensemble, Evidence
from nearkin.model.rows import SearchSettings, TrainingRows
from nearkin.model.tuning import Tuning

__all__ = [
    "Answers",
    "Calibration",
    "Ensemble",
    "Evidence",
    "Model",
    "SearchSettings",
    "TrainingRows",
    "Tuning",
    "diagonal",
]
