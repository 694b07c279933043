"""Wilson's editing (1972): drop each row that its nearest others outvote."""

import numpy as np

from nearkin.arrays import Ints
from nearkin.model import SearchSettings, TrainingRows
from nearkin.search import Neighbors, Places
from nearkin.selection.condensing.space import Space
from nearkin.voting import Labels, Vote, Voters, VoteSettings, reach


def edit(space: Space, rows: Ints, k: int) -> Ints:
    """Those of `rows` that stay. A class that would lose all keeps its best supported row."""
    if len(rows) < 2:
        return rows
    voters = Voters.of(Labels(np.arange(space.labels.max() + 1), space.labels), space.weights)
    settings = VoteSettings(min(k, len(rows) - 1), tie_break="shrink")
    vote, wanted = Vote(settings, voters), reach([settings], len(rows) - 1)
    winners, support = np.empty_like(space.labels), np.empty(len(space))

    def judge(places: Places, neighbors: Neighbors) -> None:
        own = voters.left_out(places)
        winners[places], support[places], _ = vote.scores(neighbors, own, places, own)

    training = TrainingRows.of(space.points, space.metric, [voters], SearchSettings())
    training.visit(None, wanted, judge, space.n_jobs)
    stays = winners == space.labels
    outvoted = rows[~stays[rows]]
    best_first = outvoted[np.argsort(-support[outvoted], kind="stable")]
    stays[space.firsts_of_lost_classes(best_first, rows[stays[rows]])] = True
    return rows.compress(stays[rows])
