import numpy as np
import polars as pl
import pytest
from distances_between import all_distances, fit
from scipy import stats
from scipy.spatial.distance import cdist, pdist

from nearkin.features import ColumnWeights, Network, Projection

RNG = np.random.default_rng(0)
ROWS, MATRIX, SECOND = RNG.normal(size=(50, 4)), RNG.normal(size=(4, 3)), RNG.normal(size=(3, 2))


@pytest.mark.parametrize(
    ("mapping", "expected", "sources"),
    [
        (ColumnWeights(np.arange(4.0)), ROWS * np.arange(4), [0, 1, 2, 3]),
        (Projection(MATRIX), ROWS @ MATRIX, []),
        (
            Network((MATRIX, SECOND), (np.ones(3), np.ones(2))),
            np.maximum(ROWS @ MATRIX + 1, 0) @ SECOND + 1,
            [],
        ),
    ],
)
def test_a_map_is_replayed_on_queries(mapping, expected, sources):
    plain, points = fit(ROWS)
    features, points = plain.with_mapping(mapping, points)
    np.testing.assert_allclose(all_distances(features, points, ROWS), cdist(expected, expected))
    np.testing.assert_array_equal(features.transform(ROWS[7:8]), points[7:8])
    np.testing.assert_array_equal(features.originals, ROWS)
    assert features.sources[0].tolist() == sources
    assert np.isfinite(features.transform([[np.nan, 1, 1, 1]])).all()


def test_the_autoencoder_narrows_the_rows_and_keeps_their_layout():
    hidden = RNG.normal(size=(300, 2))
    frame = pl.DataFrame(hidden @ RNG.normal(size=(2, 12)))
    frame = frame.with_columns(side=pl.Series(np.where(hidden[:, 0] > 0, "left", "right")))
    features, points = fit(frame, encoding="autoencoder")
    assert points.shape == (300, 7)
    assert stats.spearmanr(pdist(points), pdist(fit(frame)[1])).statistic > 0.8
    np.testing.assert_array_equal(features.transform(frame[:3]), points[:3])
    np.testing.assert_array_equal(fit(frame, encoding="autoencoder")[1], points)


def test_text_has_no_dense_part_to_map():
    features, points = fit(["a", "b"])
    assert features.dense(points) is None
    with pytest.raises(ValueError, match="needs dense columns"):
        fit(["a", "b"], encoding="autoencoder")
