"""What a model file holds.

A new field of `Model` is saved and loaded with no change here, once its dataclasses are in
RECORDS. The names of those classes and of their fields are part of the format: a field may be
added if it has a default, and any other change needs a new FORMAT_VERSION.
"""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nearkin.arrays import Array
from nearkin.features import (
    Column,
    ColumnWeights,
    Features,
    FeatureSettings,
    Forest,
    Network,
    Projection,
    Schema,
    Summary,
)
from nearkin.features.dense import Category, DenseBlock, Numbers
from nearkin.features.encoder import Encoder
from nearkin.features.levels import Levels
from nearkin.features.scaling import Affine, Ranks
from nearkin.features.sparse_scaling import SparseFactors, SparseRanks
from nearkin.features.text import TfIdf
from nearkin.files.atomic import atomic_output
from nearkin.files.model_file import checks
from nearkin.files.model_file.codec import Packer, Unpacker
from nearkin.files.model_file.container import NotReadable, read_container, write_container
from nearkin.files.model_file.rows import (
    Block,
    Frame,
    FrameColumn,
    Letters,
    SparseRows,
    as_record,
    opened,
)
from nearkin.files.sources import Source
from nearkin.model import Calibration, Model, SearchSettings, TrainingRows, Tuning
from nearkin.model.ensemble import Perceptron
from nearkin.voting import Voters, VoteSettings, check_voters


@dataclasses.dataclass(frozen=True, eq=False)
class Contents:
    settings: FeatureSettings
    schema: Schema
    encoder: Encoder
    learned: Mapping[str, Any] | None
    originals: Array | SparseRows | Frame
    points: Block | tuple[Block, ...] | None  # None where they are the originals
    search: SearchSettings
    others: Mapping[str, Any]  # the other fields of the Model


# These hold what the user gave, in any form that is accepted, and are checked as the user's are.
_SETTINGS = (FeatureSettings, SearchSettings, VoteSettings)
RECORDS: tuple[type, ...] = (
    *(Contents, Frame, FrameColumn, SparseRows, Letters),
    *(FeatureSettings, Schema, Column, Levels, Summary),
    *(Encoder, DenseBlock, Numbers, Category, TfIdf),
    *(Affine, Ranks, SparseFactors, SparseRanks, ColumnWeights, Projection, Network),
    *(Forest, Perceptron),
    *(SearchSettings, VoteSettings, Voters, Tuning, Calibration),
)


def save_model(model: Model, target: Source, inputs: Iterable[Source] = ()) -> None:
    """Write the model whole or not at all, and never over one of `inputs`."""
    packer = Packer(RECORDS)
    document = packer.pack(_contents(model))
    with atomic_output(target, inputs) as file:
        write_container(file, document, packer.arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Raises OSError if the file cannot be opened, and ValueError if it holds no sound model."""
    try:
        document, arrays = read_container(Path(path).expanduser())
        return _model(Unpacker(RECORDS, _SETTINGS, arrays).unpack(document))
    except NotReadable as error:
        raise ValueError(f"{path} {error}") from None
    except OSError, MemoryError, ImportError:
        raise
    except Exception as error:  # values of the wrong type can fail in any way
        if type(error) is RuntimeError:  # the process is at fault, as after a fork
            raise
        known = str(error).partition("\n")[0].rstrip(".") if type(error) is ValueError else None
        cause = known or "its parts do not fit together"
        raise ValueError(f"{path} is damaged: {cause}; restore it or train it again") from error


def _contents(model: Model) -> Contents:
    features = model.features
    for name, setting in (
        ("metric", features.settings.metric),
        ("weights", model.vote_settings.weights),
    ):
        if callable(setting):
            raise ValueError(
                f"A model whose {name} is a function cannot be saved, because a model file holds "
                "no code. Use a named one, or pickle the model."
            )
    encoder, schema = features.encoder, features.schema
    is_encoded = any(getattr(encoder, field.name) for field in dataclasses.fields(encoder))
    points = as_record(model.rows.points) if is_encoded else None
    names = [field.name for field in dataclasses.fields(model)]
    others = {name: getattr(model, name) for name in names if name not in ("features", "rows")}
    originals = as_record(features.originals)
    search = model.rows.settings
    return Contents(
        features.settings, schema, encoder, features.learned, originals, points, search, others
    )


def _model(contents: Contents) -> Model:
    schema, encoder, originals = contents.schema, contents.encoder, opened(contents.originals)
    points = None if contents.points is None else opened(contents.points)
    outputs = contents.others["outputs"]
    checks.check_others(contents.others)
    checks.check_originals(schema, originals)
    checks.check_encoder(encoder, schema)
    check_voters(outputs, originals.shape[0])
    if points is not None:
        checks.check_points(points, encoder, schema, originals)
    features, points = Features.restore(
        contents.settings, schema, encoder, originals, contents.learned, points
    )
    rows = TrainingRows.of(points, features.metric, outputs, contents.search)
    model = Model(features, rows, **contents.others)
    checks.check_ensemble(model, points)
    checks.check_results(model)
    return model.with_vote(model.vote_settings)
