"""Every program in examples/ runs, and reaches the answer that it is there to show."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
ANSWERS = {
    "films": ["Query Storm over Harbour Street: romance", "A Duel at the Wedding"],
    "words": ["Query 0: German", "Query 1: Spanish", "Query 2: English"],
    "mixed_table": ["of 44 are wrong", "its labels are ['", "the answer is None"],
    "own_distance": ["Query 0: sweet", "your own distance"],
}


@pytest.mark.filterwarnings("ignore:.*far outside the training range")
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example(path, capsys):
    runpy.run_path(path, run_name="__main__")
    printed = " ".join(capsys.readouterr().out.split())
    assert all(answer in printed for answer in ANSWERS[path.stem])
