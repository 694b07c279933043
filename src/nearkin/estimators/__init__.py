"""The scikit-learn face of the library."""

from nearkin.estimators.classifier import KNeighborsClassifier, load

__all__ = ["KNeighborsClassifier", "load"]
