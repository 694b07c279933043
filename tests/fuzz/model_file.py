"""A model file is changed in its bytes, or in its JSON and arrays with the checksums made good."""

import copy
import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from fuzz.outcomes import Choices, clear_refusals

from nearkin.files import load_model
from nearkin.files.model_file.container import read_container, write_container
from nearkin.jobs.summary import describe
from nearkin.present import explain
from nearkin.uncertainty import assess

MODELS = sorted((Path(__file__).parents[1] / "files" / "models").glob("*.nkn"))
FOLDER = tempfile.TemporaryDirectory()
PATH = Path(FOLDER.name) / "changed.nkn"
VALUES = [
    *(None, True, -1, 0, 1, 2, 3, 0.5, 2**40, 2**70, 1e308, {"float": "nan"}, {"float": "inf"}),
    *("", "x", "frame", "sparse", "strings", "cosine", "precomputed", "kd_tree", "complement"),
    *([], [0], ["x"], {"tuple": []}, {"tuple": [0]}, {"tuple": [None]}, {"dict": []}),
    *({"array": 0}, {"array": 1}, {"role": "text"}, {"role": "id"}, {"role": "category"}),
]
ARRAY_CHANGES = [
    *(lambda a: a[1:], lambda a: a[:1], lambda a: a[:0], lambda a: a[::-1], lambda a: a[..., :1]),
    *(lambda a: a[None], lambda a: a[..., None], lambda a: a.T, lambda a: np.r_[a, a]),
    *(lambda a, kind=kind: a.astype(kind) for kind in ("?", "u1", "i8", "f2", "f4", "f8", "U3")),
    *(lambda a, n=n: a + n for n in (-1, 1, 10**6, np.nan, np.inf)),
    *(lambda a, n=n: a * n for n in (-1, 0, 1e300)),
]


@cache
def queries_for(path):
    return load_model(path).features.originals


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


def change_document(choices, document):
    places = list(places_in(document))
    (node, key), (other, other_key) = choices.among(places), choices.among(places)
    match choices.below(4):
        case 0 | 1:
            node[key] = copy.deepcopy(choices.among(VALUES))
        case 2:
            node[key] = copy.deepcopy(other[other_key])
        case 3 if node is not document:
            del node[key]


def change_array(choices, arrays):
    place = choices.below(len(arrays))
    if arrays[place].ndim and arrays[place].dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            array = arrays[place].astype(np.promote_types(arrays[place].dtype, np.int64))
            arrays[place] = choices.among(ARRAY_CHANGES)(array)


def write_changed(choices, source):
    if choices.below(8) == 7:
        content = bytearray(source.read_bytes())
        content[choices.below(len(content))] = choices.below(256)
        PATH.write_bytes(content)
        return
    document, arrays = read_container(source)
    for in_arrays in [choices.below(2), *choices.several([False, True], 1)]:
        change_array(choices, arrays) if in_arrays else change_document(choices, document)
    with PATH.open("wb") as file:
        write_container(file, document, arrays)


def use(model, queries):
    json.dumps(describe(model), allow_nan=False)
    found = assess(model, queries, shares=True, coverage=0.5 if model.calibration else None)
    assert np.isin(found.labels, model.classes).all()
    assert (found.shares >= 0).all()
    np.testing.assert_allclose(found.shares.sum(axis=1), 1)
    assert str(explain(model, queries)[0])


def check(data):
    choices = Choices(data)
    source = choices.among(MODELS)
    write_changed(choices, source)
    with clear_refusals():
        use(load_model(PATH), queries_for(source))
