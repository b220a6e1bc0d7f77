import time
from datetime import date, datetime

import pytest

from sutler.agents.files.dates import read_deadline


@pytest.fixture(autouse=True)
def three_hours_east():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EAT-3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("raw", "moment"),
    [
        ("2027-04-23", "23:59:59+03:00"),
        (date(2027, 4, 23), "23:59:59+03:00"),
        ("23 April 2027", "23:59:59+03:00"),
        ("2027-04-23 00:00", "00:00:00+03:00"),
        (datetime(2027, 4, 23, 14, 30), "14:30:00+03:00"),
        ("Fri 23 April 2027, 9:05", "09:05:00+03:00"),
        ("4/23/2027 2:30 PM", "14:30:00+03:00"),
        ("2027-04-23T14:30Z", "14:30:00+00:00"),
        ("23 Apr 2027 14:30 UTC+2", "14:30:00+02:00"),
    ],
)
def test_a_deadline_is_local_and_at_the_end_of_the_day_unless_it_says_otherwise(raw, moment):
    assert read_deadline(raw).isoformat() == f"2027-04-23T{moment}"


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("2027-04-23 14:30 CST", "write an offset"),
        ("2027-04-23 14:00-16:00", "not a range"),
        ("0001-01-01", "out of range"),
        ("14:30", "not a date"),
    ],
)
def test_a_doubtful_deadline_is_refused(raw, cause):
    with pytest.raises(ValueError, match=cause):
        read_deadline(raw)
