"""A sharded model saves to a folder, and loads from it."""

import json

import numpy as np
import pytest
from cluster_data import assert_same_answers, grid, loans, partitioned, words

from nearkin import KNeighborsClassifier, load

pytestmark = [pytest.mark.usefixtures("client"), pytest.mark.filterwarnings("ignore:In column")]


@pytest.mark.parametrize("table", [grid, loans, words])
def test_a_loaded_model_answers_and_explains_as_one_machine_does(table, tmp_path):
    (X, y), queries = table(), table(20, 1)[0]
    settings = {"weights": "complement", "class_weight": "balanced"}
    KNeighborsClassifier(**settings).fit(partitioned(X), partitioned(y)).save(tmp_path / "m.nkn")
    model, whole = load(tmp_path / "m.nkn"), KNeighborsClassifier(**settings).fit(X, y)
    assert model.get_params() == whole.get_params()
    assert_same_answers(model, whole, queries)
    assert repr(model.explain(queries[:3])) == repr(whole.explain(queries[:3]))


@pytest.fixture
def saved(tmp_path):
    X, y = grid()
    KNeighborsClassifier().fit(partitioned(X, (200, 400)), y).save(tmp_path / "m.nkn")
    return tmp_path / "m.nkn"


def test_a_blank_in_a_query_is_filled_from_all_rows(saved):
    assert_same_answers(load(saved), KNeighborsClassifier().fit(*grid()), [[1, np.nan, 2]])


def test_a_model_can_be_saved_over_its_own_folder(saved):
    load(saved).set_params(n_neighbors=9).save(saved)
    assert [path.name for path in saved.parent.iterdir()] == ["m.nkn"]
    assert_same_answers(load(saved), KNeighborsClassifier(9).fit(*grid()), grid(20, 1)[0])


def test_the_shards_of_a_later_fit_are_not_taken_for_ones_own(saved):
    earlier, (X, y) = load(saved), grid(seed=5)
    KNeighborsClassifier().fit(partitioned(X, (200, 400)), y).save(saved)
    with pytest.raises(ValueError, match="load it again"):
        earlier.predict(X)


def test_a_folder_with_other_files_is_not_replaced(saved):
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match=r"holds 'notes\.txt'"):
        load(saved).save(saved)
    assert (saved / "notes.txt").read_text() == "mine"


def test_a_failed_save_leaves_the_old_model(saved):
    before = sorted(saved.parent.rglob("*"))
    with pytest.raises(ValueError, match="is a function"):
        load(saved).set_params(weights=np.ones_like).save(saved)
    assert sorted(saved.parent.rglob("*")) == before


def test_a_damaged_folder_is_refused(saved):
    first, second = sorted(saved.glob("*-*.nkn"))
    second.write_bytes(first.read_bytes())
    with pytest.raises(ValueError, match="not the shard that belongs there"):
        load(saved).predict([[0, 0, 0]])
    second.unlink()
    with pytest.raises(ValueError, match=f"lacks {second.name}"):
        load(saved)
    manifest = json.loads((saved / "shards.json").read_text())
    for change in ({"name": "../elsewhere"}, {"sizes": [[600]]}, {"shards": [[0, 200]]}):
        (saved / "shards.json").write_text(json.dumps(manifest | change))
        with pytest.raises(ValueError, match="is damaged"):
            load(saved)
