import math
from random import Random

import numpy as np
import pytest

from sutler.agents.coordinator.rectangles import Rectangles
from sutler.protocols.errors import BadInput


def test_draws_fall_in_each_rectangle_as_often_as_it_says():
    owner, rng = Rectangles([(0, 10, 0.25), (20, 30, 0), (50, 90, 0.75)]), Random(0)
    counts, _ = np.histogram([owner.draw(rng) for _ in range(2000)], [0, 10, 50, 70, 90])
    assert counts / 2000 == pytest.approx([0.25, 0, 0.375, 0.375], abs=0.03)


@pytest.mark.parametrize("rows", [[], [(0, 1, 0.5)], [(5, 1, 1)], [(-1, 1, 1)], [(0, math.inf, 1)], [(0, 1)]])
def test_impossible_rectangles_are_refused(rows):
    with pytest.raises(BadInput, match="rectangle"):
        Rectangles(rows)
