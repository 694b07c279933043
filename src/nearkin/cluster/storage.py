"""A sharded model on disk: a folder that the client and all workers can see.

    shards.json        how many rows each shard has, and each class
    head.nkn           the features and the settings, as a model of one row
    NAME-ROW.nkn ...   an ordinary model file for each shard, written and read by its worker

NAME is new for each fit, so a folder that is replaced is never read as part of the model before.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from nearkin import files
from nearkin.arrays import Array
from nearkin.cluster import MANIFEST
from nearkin.cluster.excerpt import Fetched
from nearkin.cluster.resident import Resident
from nearkin.cluster.sharded import ShardedModel
from nearkin.cluster.shards import Extent, Shard, Shards
from nearkin.cluster.survey import without_labels
from nearkin.cluster.tasks import constant, task
from nearkin.files.sources import STANDARD_STREAM, Source, describe_source
from nearkin.model import Model, TrainingRows
from nearkin.voting import Labels, Voters

_HEAD = "head.nkn"
_NAME = re.compile("[0-9a-f]{12}")
_SHARD_FILE = re.compile(rf"{_NAME.pattern}-[0-9]+\.nkn")
_UNSEEN = "The workers and this machine must all see the model's folder, under the same path."


def save_sharded(model: ShardedModel, target: Source, inputs: Iterable[Source] = ()) -> None:
    """Write the folder whole or not at all."""
    check_folder(target, inputs)
    shards = model.rows
    manifest = {
        "name": shards.name,
        "rows": shards.total,
        "shards": shards.extents,
        "sizes": [voters.sizes.tolist() for voters in model.outputs],
        "masses": [voters.masses.tolist() for voters in model.outputs],
    }
    with _replacing(Path(target).expanduser().resolve()) as draft:
        files.save_model(_head(model), draft / _HEAD)
        written = shards.gathered(_save_shard, folder=draft, name=shards.name)
        if not all(path.exists() for path in written):
            raise ValueError(_UNSEEN)
        for unfinished in draft.glob(".*"):  # of a worker that died
            unfinished.unlink()
        with files.atomic_output(draft / MANIFEST) as file:
            file.write(json.dumps(manifest).encode())


def load_sharded(source: Source) -> ShardedModel:
    """The shards are opened by the workers, when they are first asked."""
    folder = Path(source).expanduser().resolve()
    head = files.load_model(folder / _HEAD)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        name, total = manifest["name"], int(manifest["rows"])
        extents = [Extent(*map(int, extent)) for extent in manifest["shards"]]
        outputs = tuple(
            map(_whole, head.outputs, manifest["sizes"], manifest["masses"], strict=True)
        )
        voting = {int(voters.sizes.sum()) for voters in outputs}
        is_sound = (
            _NAME.fullmatch(name)
            and len(outputs) == len(head.outputs)
            and voting == {sum(extent.voting for extent in extents)}
        )
    except ValueError, TypeError, KeyError, OverflowError:
        is_sound = False
    if not is_sound:
        raise _damaged(folder / MANIFEST, "its counts do not fit the model")
    paths = [_shard_path(folder, name, extent.first_row) for extent in extents]
    if missing := [path for path in paths if not path.is_file()]:
        raise _damaged(folder, f"it lacks {missing[0].name}")
    classes = constant([voters.classes for voters in outputs])
    pairs = zip(paths, extents, strict=True)
    recipes = [task(_load_shard, classes, path=path, extent=extent) for path, extent in pairs]
    shards = Shards(Resident(recipes), extents, total, head.rows.settings, name)
    model = ShardedModel(head.features.without_rows(), shards, outputs, **_settings_of(head))
    return model.with_vote(model.vote_settings)


def check_folder(target: Source, inputs: Iterable[Source] = ()) -> None:
    """Raise now what saving would raise later. No folder is replaced but a sharded model's."""
    path = Path(target).expanduser()
    if target == STANDARD_STREAM or (path.exists() and not (path.is_dir() or path.is_file())):
        raise ValueError("A sharded model is a folder, so it cannot be written to a stream.")
    if not path.is_dir():
        files.check_output(target, inputs)
        return
    for name in (entry.name for entry in path.iterdir()):
        if name not in (MANIFEST, _HEAD) and not _SHARD_FILE.fullmatch(name):
            raise ValueError(
                f"{describe_source(target)} is a folder that holds {name!r}, which is no part of "
                "a model. Choose another name for the output."
            )


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    aside = path.with_name(f".{path.name[:50]}.{os.urandom(6).hex()}.tmp")
    aside.mkdir()
    draft, old = aside / "new", aside / "old"
    try:
        draft.mkdir()
        if path.is_dir():
            shutil.copymode(path, draft)
        yield draft
        if path.exists():
            path.rename(old)
        draft.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(aside, ignore_errors=True)


def _head(model: ShardedModel) -> Model:
    row = Fetched.drawn(model, np.zeros(1, np.int64))
    outputs = tuple(Voters.of(Labels(one.classes, one.labels)) for one in row.outputs)
    rows = TrainingRows.of(row.points, row.features.metric, outputs, model.rows.settings)
    return Model(row.features, rows, outputs, **_settings_of(model))


def _settings_of(model: Model) -> dict[str, Any]:
    names = {field.name for field in fields(Model)} - {"features", "rows", "outputs"}
    return {name: getattr(model, name) for name in names}


def _whole(voters: Voters, sizes: list[int], masses: list[float]) -> Voters:
    shape = voters.classes.shape
    counts = np.array(sizes, np.int64).reshape(shape), np.array(masses, np.float64).reshape(shape)
    return replace(without_labels(voters), sizes=counts[0], masses=counts[1])


def _shard_path(folder: Path, name: str, first_row: int) -> Path:
    return folder / f"{name}-{first_row:012}.nkn"


def _save_shard(shard: Shard, folder: Path, name: str) -> Path:
    if not folder.is_dir():
        raise ValueError(_UNSEEN)
    path = _shard_path(folder, name, shard.first_row)
    files.save_model(shard.model, path)
    return path


def _load_shard(classes: list[Array], path: Path, extent: Extent) -> Shard:
    if not path.is_file():
        raise ValueError(
            f"A worker cannot find {path}. {_UNSEEN} If it was saved anew, load it again."
        )
    model = files.load_model(path)
    own = [voters.classes for voters in model.outputs]
    alike = len(own) == len(classes) and all(map(np.array_equal, own, classes, strict=True))
    if not alike or len(model.rows.searcher) != extent.voting:
        raise _damaged(path, "it is not the shard that belongs there")
    return Shard(model, extent.first_row)


def _damaged(path: Path, cause: str) -> ValueError:
    return ValueError(f"{path} is damaged: {cause}; restore it or train it again")
