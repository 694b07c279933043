import numpy as np

from nearkin.growing import appended


def test_most_appends_copy_nothing():
    array, moves = np.zeros((1, 2)), 0
    for row in range(1, 2000):
        grown = appended(array, np.full((1, 2), row))
        moves += not np.shares_memory(grown, array)
        array = grown
    assert array[:, 1].tolist() == list(range(2000))
    assert moves < 25


def test_two_extensions_of_one_array_stay_apart():
    stem = appended(np.arange(10), np.array([10]))
    one, other = appended(stem, np.array([-1])), appended(stem, np.array([-2]))
    assert (stem[-1], one[-1], other[-1]) == (10, -1, -2)


def test_the_type_widens():
    stem = appended(np.zeros(10, np.float32), np.ones(1, np.float32))
    assert appended(stem, np.array([0.1]))[-1] == 0.1
