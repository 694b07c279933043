"""From partitioned training rows to a sharded model."""

import itertools
import uuid
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.cluster.partitions import Chunk, Training, from_row, naming, read_chunk
from nearkin.cluster.resident import Resident
from nearkin.cluster.scaling import learned_from, whole_encoder
from nearkin.cluster.sharded import ShardedModel
from nearkin.cluster.shards import Extent, Shard, Shards
from nearkin.cluster.survey import Survey
from nearkin.cluster.tasks import constant
from nearkin.features import Features, FeatureSettings
from nearkin.model import Model, SearchSettings, TrainingRows
from nearkin.voting import Voters, VoteSettings, read_voters


def fit(
    X: Any,
    y: Any,
    features: FeatureSettings | None = None,
    vote: VoteSettings | None = None,
    search: SearchSettings | None = None,
    sample_weight: Any = None,
) -> ShardedModel:
    """As `Model.fit`, for a Dask collection or a Parquet folder. `y` may name a column of X."""
    features = features or FeatureSettings()
    survey = Survey.of(Training.of(X, y, sample_weight), features)
    return fit_surveyed(survey, features, vote or VoteSettings(), search or SearchSettings())


def fit_surveyed(
    survey: Survey, settings: FeatureSettings, vote: VoteSettings, search: SearchSettings
) -> ShardedModel:
    if not survey.outputs[0].sizes.any():
        raise ValueError("Every sample_weight is zero, so no row could be a neighbour.")
    training, features = survey.training, _whole_features(survey, settings)
    recipes = training.each(_shard, constant(features), constant(survey.outputs), search=search)
    extents = [
        Extent(*pair) for pair in zip(training.starts, survey.voting, strict=False) if pair[1]
    ]
    resident = Resident(list(itertools.compress(recipes, survey.voting)))
    shards = Shards(resident, extents, len(training), search, uuid.uuid4().hex[:12])
    model = ShardedModel(features, shards, survey.outputs, vote)
    # A row that the metric refuses is reported now, and not at the first prediction.
    resident.check()
    return model.with_vote(vote)


def _whole_features(survey: Survey, settings: FeatureSettings) -> Features:
    training, table = survey.training, survey.table
    sample, _ = Features.fit(table, settings, summary=survey.summary())
    encoder = whole_encoder(training, sample)
    learned = learned_from(training, sample, encoder)
    features, _ = Features.restore(settings, table.schema, encoder, table.originals, learned, None)
    return features.without_rows()


def _shard(
    chunk: Chunk,
    features: Features,
    classes: tuple[Voters, ...],
    first_row: int,
    search: SearchSettings,
) -> Shard:
    table = read_chunk(chunk, features.schema, first_row, own=True)
    if table.unseen:
        column, example = table.unseen[0].column, table.unseen[0].example
        raise ValueError(f"Column {column!r} holds {example}, which its list of levels lacks.")
    encoder = features.encoder
    if _leaves_rows_as_they_are(features):
        encoder = replace(encoder, dense=None)
    own = read_voters(chunk.y, chunk.weights, len(table))
    outputs = tuple(a.with_classes(b.classes) for a, b in zip(own, classes, strict=True))
    with naming(from_row(first_row)):
        rows = TrainingRows.of(encoder(table, 1), features.metric, outputs, search)
    features = replace(features, encoder=encoder, pieces=(table.originals,))
    return Shard(Model(features, rows, outputs, VoteSettings()), first_row)


def _leaves_rows_as_they_are(features: Features) -> bool:
    """Then a shard keeps float32 rows once, rather than beside a float64 copy."""
    numbers = features.encoder.numbers
    if features.schema.form != "array" or numbers is None or numbers.scaling:
        return False
    return not numbers.fills or bool(np.all(numbers.summary.present == numbers.summary.rows))
