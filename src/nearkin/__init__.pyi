from .estimators import KNeighborsClassifier as KNeighborsClassifier
from .estimators import KNeighborsClassifierCV as KNeighborsClassifierCV
from .estimators import load as load
from .files import read_table as read_table
from .selection.condensing import condense as condense
from .selection.evaluation import evaluate as evaluate
