import math
import multiprocessing
import time

import numpy as np
import pytest
from scipy import stats

from sutler.protocols.errors import BadInput
from sutler.studies.runs import make_folder, mean_interval, ratio_interval, run_all, write_csv


@pytest.mark.parametrize("workers", [1, 2])
def test_results_keep_the_order_of_their_jobs(workers):
    seen = []
    results = run_all(math.sqrt, [9, 1, 4], lambda done, total: seen.append((done, total)), workers)
    assert results == [3, 1, 2]
    assert seen == [(1, 3), (2, 3), (3, 3)]


def test_an_interruption_ends_the_jobs_under_way():
    def interrupt(done, total):
        raise KeyboardInterrupt

    before = {*multiprocessing.active_children()}
    with pytest.raises(KeyboardInterrupt):
        run_all(time.sleep, [0, 3600, 3600, 3600], interrupt, workers=2)
    assert {*multiprocessing.active_children()} <= before


def test_the_interval_of_a_mean_is_students():
    samples = [1.0, 4.0, 2.0, 8.0]
    low, high = stats.ttest_1samp(samples, 0).confidence_interval()
    assert mean_interval(samples) == pytest.approx((3.75, (high - low) / 2))
    assert f"{mean_interval([2.0]):.1f}" == "2.0"


def test_the_interval_of_a_ratio_covers_the_truth():
    rng = np.random.default_rng(0)
    baselines = rng.exponential(size=(400, 200))
    found = [ratio_interval(base * rng.uniform(0, 1, 200), base) for base in baselines]
    assert 0.91 < np.mean([abs(value - 0.5) <= margin for value, margin in found]) < 0.98


def test_text_is_not_written_as_a_formula(tmp_path):
    write_csv(tmp_path / "out.csv", ["name", "value"], [["=1+1", -0.5]])
    assert (tmp_path / "out.csv").read_text().splitlines() == ["name,value", "'=1+1,-0.5"]


def test_a_file_is_refused_as_the_folder(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(BadInput, match="can't write to"):
        make_folder(tmp_path / "taken")
