"""The scikit-learn face of the library."""

from nearkin.estimators.classifier import KNeighborsClassifier

__all__ = ["KNeighborsClassifier"]
