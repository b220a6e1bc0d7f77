import numpy as np
import pytest

from sutler.studies.sharing import paper, populations
from sutler.studies.sharing.comparison import HORIZONS, Comparison, Measure, Scores, averaged, scored_steps


def scores(population, methods, runs, **options):
    comparison = Comparison(population, methods, seed=1, **options)
    return Scores((methods, np.array([comparison(run) for run in range(runs)])))


def test_the_types_have_the_reservation_values_of_figure_4():
    found = [populations.exactly(kind.at).reservation_value(2) for kind in populations.TABLE_1_TYPES.values()]
    assert found == pytest.approx([14.14, 25.30, 56.57, 20, 20], abs=0.01)


def test_sampled_steps_average_like_all_steps():
    rng = np.random.default_rng(0)
    steps = np.array([list(scored_steps(rng)) for _ in range(2000)])
    for horizon in HORIZONS:
        assert averaged(1 / steps, horizon).mean() == pytest.approx(
            np.mean(1 / np.arange(1, horizon + 1)), rel=0.01
        )


def test_table_1_is_reproduced():
    found = scores(populations.table_1, tuple(paper.TABLE_1), 400, measures=(Measure.RESERVATION_VALUE,))
    for method, published in paper.TABLE_1.items():
        ours = [found.mean(method, Measure.RESERVATION_VALUE, horizon).value for horizon in HORIZONS]
        assert ours == pytest.approx(published, rel=0.1)


def test_the_default_beats_the_paper():
    found = scores(populations.table_2, ("selective", "mixture"), 60)
    assert all(found.ratio("mixture", measure, 40).value < 0.75 for measure in Measure)


def test_intervals_hold_the_truth_about_nine_times_in_ten():
    found = scores(populations.table_2, ("mixture",), 40, steps=15, coverage=True)
    assert 0.8 < found.by_method["mixture"].mean() < 0.97


def test_self_learning_is_the_same_for_any_number_of_types():
    few, many = (populations.table_2(np.random.default_rng(0), 0, types) for types in (1, 9))
    assert np.array_equal(few.series[0], many.series[0])
    assert not np.array_equal(few.series[1:], many.series[1:])
