import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fuzz.model_file import MODELS
from scipy import sparse

from nearkin.features import FeatureSettings
from nearkin.files import load_model, save_model
from nearkin.files.model_file.container import read_container, write_container
from nearkin.model import Model

ROWS, LABELS = np.random.default_rng(0).normal(size=(12, 2)), list("ab") * 6
INPUTS = {
    "array": ROWS,
    "sparse": sparse.csr_array(ROWS),
    "frame": pl.DataFrame({"size": [None, *range(11)], "kind": list("xyz") * 4}),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, X in INPUTS.items():
        save_model(Model.fit(X, LABELS, FeatureSettings(scale="standard")), folder / name)
    return folder


def load_bytes(folder, content):
    (folder / "changed").write_bytes(content)
    return load_model(folder / "changed")


def load_parts(folder, document, arrays):
    """With checksums that match, as after a faulty writer."""
    with (folder / "changed").open("wb") as file:
        write_container(file, document, arrays)
    return load_model(folder / "changed")


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps({"k": 5})])
def test_another_kind_of_file(folder, content):
    with pytest.raises(ValueError, match="changed is not a nearkin model"):
        load_bytes(folder, content)


def test_a_newer_format(folder):
    content = (folder / "array").read_bytes()
    with pytest.raises(ValueError, match=r"format 2, which is newer.*upgrade"):
        load_bytes(folder, content[:8] + b"\x02" + content[9:])


def test_a_file_cut_short_anywhere(folder):
    content = (folder / "array").read_bytes()
    for length in range(8, len(content), 7):
        with pytest.raises(ValueError, match="is damaged: it is cut short"):
            load_bytes(folder, content[:length])


def test_a_changed_byte_is_noticed_unless_it_is_padding(folder):
    content, expected = (
        (folder / "array").read_bytes(),
        load_model(folder / "array").kneighbors(ROWS),
    )
    for place in range(0, len(content), 5):
        try:
            model = load_bytes(folder, content[:place] + b"\x7f" + content[place + 1 :])
        except ValueError as error:
            assert str(error).startswith(str(folder / "changed"))
        else:
            assert content[place] in (0, 0x7F)
            np.testing.assert_array_equal(model.kneighbors(ROWS), expected)


@pytest.mark.parametrize(
    "change",
    [
        {"codes": np.arange(12, dtype=np.uint8)},
        {"codes": np.full(12, -1)},
        {"codes": np.zeros(11, np.uint8)},
        {"sizes": np.ones(1, np.int64)},
        {"weights": np.ones(5)},
    ],
)
def test_labels_that_do_not_fit(folder, change):
    model = Model.fit(ROWS, LABELS)
    save_model(replace(model, outputs=(replace(model.outputs[0], **change),)), folder / "changed")
    with pytest.raises(ValueError, match="is damaged: The labels do not match"):
        load_model(folder / "changed")


def test_a_class_that_is_not_listed_is_never_built(folder):
    with pytest.raises(ValueError, match="unknown kind 'Popen'"):
        load_parts(folder, {"Popen": {"args": "true"}}, [])


@pytest.mark.parametrize("name", [*INPUTS, *MODELS], ids=lambda name: Path(name).stem)
@pytest.mark.parametrize("change", [lambda a: a[:1], lambda a: a[None], lambda a: a.astype("U9")])
def test_any_array_of_another_shape_or_type_is_refused(folder, name, change):
    """Classes may be text, and nothing fixes how many values a sparse ranking holds."""
    document, arrays = read_container(folder / name)
    free = re.findall(r'"(?:classes|cells)": \{"array": (\d+)', json.dumps(document))
    for place, array in enumerate(arrays):
        if len(array) > 1 and str(place) not in free:
            with pytest.raises(ValueError, match="is damaged"):
                load_parts(folder, document, [*arrays[:place], change(array), *arrays[place + 1 :]])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"best": 0', '"best": 2', "candidates lack scores"),
        ('"best": 0', '"best": "0"', "'best' of its Tuning has the wrong type"),
        ('"weight": 7.0', '"weight": {"float": "nan"}', "trees are broken"),
        ('"width": 2, "weight"', '"width": 3, "weight"', "trees do not fit"),
        ('"part": 0.5', '"part": 1.5', "part of the vote"),
        ('"kind"], ["columns"', '7], ["columns"', "'label' of its history has the wrong type"),
    ],
)
def test_what_was_learned_must_fit(folder, old, new, cause):
    document, arrays = read_container(MODELS[0].with_stem("format-1-learned"))
    with pytest.raises(ValueError, match=cause):
        load_parts(folder, json.loads(json.dumps(document).replace(old, new)), arrays)


def test_a_record_cannot_pass_for_a_function(folder):
    document, arrays = read_container(folder / "array")
    contents = document["Contents"]
    contents["settings"]["FeatureSettings"]["metric"] = contents["encoder"]["Encoder"]["dense"]
    with pytest.raises(ValueError, match="is damaged"):
        load_parts(folder, document, arrays)


def test_a_column_with_no_coding(folder):
    document, arrays = read_container(folder / "frame")
    document["Contents"]["encoder"]["Encoder"]["dense"]["DenseBlock"]["numbers"] = None
    with pytest.raises(ValueError, match="a column has no coding"):
        load_parts(folder, document, arrays)


@pytest.mark.parametrize("index", [-1, 2])
def test_a_sparse_column_out_of_range(folder, index):
    document, arrays = read_container(folder / "sparse")
    place = document["Contents"]["points"]["SparseRows"]["columns"]["array"]
    arrays[place] = np.r_[arrays[place][:-1], index]
    with pytest.raises(ValueError, match="is damaged"):
        load_parts(folder, document, arrays)
