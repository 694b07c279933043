"""Distances learned from the labels, each as a map of the dense columns."""

from nearkin.selection.learning.lda import discriminant_axes

LEARNERS = {"lda": discriminant_axes}
