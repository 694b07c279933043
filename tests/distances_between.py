"""All distances from queries to training rows, through real features and a real search."""

import numpy as np

from nearkin.features import Features, FeatureSettings
from nearkin.search import Searcher


def fit(X, **settings):
    return Features.fit(X, FeatureSettings(**settings))


def all_distances(features, points, queries):
    searcher = Searcher(points, features.metric)
    distances, rows = searcher.nearest(features.transform(queries), len(searcher))
    return np.take_along_axis(distances, rows.argsort(axis=1), axis=1)


def distances(X, queries=None, **settings):
    return all_distances(*fit(X, **settings), X if queries is None else queries)
