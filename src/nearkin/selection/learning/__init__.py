"""Distances learned from the labels: a linear map of the dense columns, and perhaps trees."""

from nearkin.selection.learning.learner import LEARNERS, Learner

__all__ = ["LEARNERS", "Learner"]
