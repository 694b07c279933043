import random

import pytest
from fuzz import arff, delimited, model_file, roles, typed_row


@pytest.mark.parametrize("target", [arff, delimited, model_file, roles, typed_row])
def test_seeded_bytes_give_a_right_result_or_a_clear_refusal(target):
    source = random.Random(0)
    for _ in range(100):
        target.check(source.randbytes(source.randrange(60)))
