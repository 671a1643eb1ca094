import random

import pytest
from flint import fmpq

from exactirl.algebra.lowest_terms import written
from exactirl.algebra.vectors import Vector, objects


@pytest.mark.parametrize("shared", [0, 1, 700, 1500])
def test_entries_are_in_lowest_terms_whatever_neighbours_share(shared):
    draw, bottom = random.Random(shared), 6**1500 * (2**521 - 1)
    tops = [draw.randint(-9, 9) * draw.getrandbits(3000) * 6**shared * 2 ** (k // 9) for k in range(300)]
    tops += [bottom, -3 * bottom, 2**521 - 1, tops[0]]
    assert written(Vector(objects(tops), bottom), str) == [str(fmpq(top, bottom)) for top in tops]
