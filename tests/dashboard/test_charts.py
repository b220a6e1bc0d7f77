from hypothesis import given
from hypothesis import strategies as st

from sutler.dashboard.charts import axis


@given(st.lists(st.floats(-1e13, 1e13), max_size=5))
def test_an_axis_holds_zero_and_every_value_in_a_few_ticks(values):
    scale = axis(values)
    assert 2 <= len(scale.ticks) <= 7
    assert 0 in scale.ticks
    assert all(0 <= scale.at(value) <= 100 for value in values)
