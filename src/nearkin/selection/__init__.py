"""Choices made on held-out rows: settings, learned distances, and how good the result is."""

from nearkin.selection.folds import Folds
from nearkin.selection.learning import LEARNERS
from nearkin.selection.scores import SCORINGS
from nearkin.selection.settings import TuningSettings
from nearkin.selection.tuner import Tuned, tune

__all__ = [
    "LEARNERS",
    "SCORINGS",
    "Folds",
    "Tuned",
    "TuningSettings",
    "tune",
]
