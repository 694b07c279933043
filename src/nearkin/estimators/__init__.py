"""The scikit-learn face of the library."""

from nearkin.estimators.classifier import KNeighborsClassifier, load
from nearkin.estimators.classifier_cv import KNeighborsClassifierCV

__all__ = ["KNeighborsClassifier", "KNeighborsClassifierCV", "load"]
