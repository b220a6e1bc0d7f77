import time
from datetime import date, datetime

import pytest

from sutler.agents.files.dates import in_zone, read_date, read_moment, shown_order


def read_deadline(raw):
    return in_zone(read_moment(raw), None)


WINDOWS = ["14:00-16:00", "09:00-12:00", "08:00-10:00", "9:00-5:00", "09:00 - 11:00", "9am to 5pm", "9am-11"]
WINDOWS += ["22:00-06:00", "09:00:00-12:00"]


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
        ("2027-04-23 14:30-05:00", "14:30:00-05:00"),
        ("2027-04-23T09:00-10:00", "09:00:00-10:00"),
        ("2027-04-23 09:00 UTC-10", "09:00:00-10:00"),
        ("2027-04-23 09:00:01.5+0530", "09:00:01.500000+05:30"),
        ("12 a.m. on the 23rd of April, 2027", "00:00:00+03:00"),
        ("20270423 14h", "14:00:00+03:00"),
        ("23 April 2027 1430Z", "14:30:00+00:00"),
        ("23.04.2027 12h15", "12:15:00+03:00"),
        ("Fri Apr 23 14:30:00 GMT 2027", "14:30:00+00:00"),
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
        *((f"2027-04-23 {window}", "is a range") for window in WINDOWS),
        ("2027-04-23 14:00+15:00", "no known zone"),
        ("2027-04-23 or later", "not a date"),
        ("0001-01-01", "out of range"),
        ("14:30", "not a date"),
    ],
)
def test_a_doubtful_deadline_is_refused(raw, cause):
    with pytest.raises(ValueError, match=cause):
        read_deadline(raw)


@pytest.mark.parametrize(
    "span",
    [
        "2027-04-10 - 2027-04-12",
        "2027-04-10/2027-04-12",
        "2027-04-10/12",
        "10-12 April 2027",
        "April 10–12, 2027",
        "from 13/04/2027 to 15/04/2027",
        "30 April and 1 May 2027",
    ],
)
def test_a_span_of_dates_is_refused_with_a_pointer_to_until(span):
    with pytest.raises(ValueError, match=r"more than one date.*'until'"):
        read_date(span)


@pytest.mark.parametrize("cell", ["2027-04-13 - 2027-04-15", "2027/04/13/2027/04/15", "2027-04-13-1430"])
def test_a_date_that_begins_with_its_year_settles_no_order(cell):
    assert shown_order([cell, "05/04/2027"]) is None
