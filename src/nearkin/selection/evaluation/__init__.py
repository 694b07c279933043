"""How good a model is on rows that it never saw, with all tuning done inside the folds.

    examples --rounds--> a model and its test rows, for each fold --scoring--> Evaluation

`choices` then varies one setting at a time on the same test rows.
"""

from nearkin.selection.evaluation.examples import Examples
from nearkin.selection.evaluation.results import ClassScore, Evaluation
from nearkin.selection.evaluation.rounds import Every, Holdout, LeaveOneOut, Round, play_rounds
from nearkin.selection.evaluation.scoring import evaluate, inner_settings, score_rounds

__all__ = [
    "ClassScore",
    "Evaluation",
    "Every",
    "Examples",
    "Holdout",
    "LeaveOneOut",
    "Round",
    "evaluate",
    "inner_settings",
    "play_rounds",
    "score_rounds",
]
