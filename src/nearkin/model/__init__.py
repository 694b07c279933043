"""A fitted classifier: features, searchable rows, labels and a vote. It needs no scikit-learn."""

from nearkin.model.fitted import Answers, Ensemble, Evidence, Model
from nearkin.model.rows import SearchSettings, TrainingRows

__all__ = ["Answers", "Ensemble", "Evidence", "Model", "SearchSettings", "TrainingRows"]
