import math
from contextlib import suppress
from datetime import date, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.files.attributes import Attribute

CHOICE = Attribute("place", "choice", ("Vík", "7", "yes", "false"))
DATE = Attribute("day", "date")
NUMBER = Attribute("weight", "number")


@pytest.mark.parametrize(
    ("attribute", "raws", "value"),
    [
        (CHOICE, [" VÍK "], "Vík"),
        (CHOICE, [7, 7.0, "7"], "7"),
        (CHOICE, [True], "yes"),
        (CHOICE, [False], "false"),
        (DATE, [date(2027, 4, 23), datetime(2027, 4, 23, 9), "2027-04-23T09:00Z", "2027/4/23"], "2027-04-23"),
        (DATE, ["23/04/2027", "4/23/2027", "23.4.2027", "20270423", "2027年4月23日"], "2027-04-23"),
        (DATE, ["23 APRIL 2027", "Apr 23, 2027", "Friday 23rd of April 2027", "23-Apr-2027"], "2027-04-23"),
        (DATE, ["04/04/2027"], "2027-04-04"),
        (NUMBER, [1234.5, "1234,5", "1,234.5", "1.234,5", "1\u202f234,5", "1'234.5", "1.2345e3"], 1234.5),
        (NUMBER, [-2, "−2", "-２", "-٢"], -2.0),
        (NUMBER, ["0,125", ".125"], 0.125),
    ],
)
def test_values_are_read_as_people_write_them(attribute, raws, value):
    assert [attribute.read(raw) for raw in raws] == [value] * len(raws)


@pytest.mark.parametrize(
    ("attribute", "raws", "cause"),
    [
        (DATE, ["03/04/2027", "3.4.2027"], "ambiguous; write 2027-04-03 or 2027-03-04"),
        (DATE, ["23/04/27", "April 2027", "23 April", "23-Apr-27"], "a month and a year in full"),
        (DATE, ["Monday 23 April 2027"], "is a Friday"),
        (DATE, ["2027-02-30", "friday", True, time(9)], "not a date"),
        (DATE, [46732, "46732.60417"], "format the cell as a date"),
        (NUMBER, ["1,234", "１，２３４"], "ambiguous; write 1234 or 1.2340"),
        (NUMBER, ["nan", math.inf, True, "1_0", "10²", "1,2,3", "1 2", "", date.min], "not a number"),
        (NUMBER, ["1e999", 10**400], "too large"),
        (CHOICE, [["7"], None], "single value"),
    ],
)
def test_a_doubtful_value_is_refused_with_its_cause(attribute, raws, cause):
    for raw in raws:
        with pytest.raises(ValueError, match=cause):
            attribute.read(raw)


@pytest.mark.parametrize(
    ("attribute", "values"),
    [
        (CHOICE, ["vík", " 7", 7.0]),
        (DATE, ["20270423", "2027-W16-5", "2027-02-30", "2027-4-23", 1.0]),
        (NUMBER, ["1", math.nan, -math.inf, True, 10**400]),
    ],
)
def test_only_canonical_values_are_admitted(attribute, values):
    assert not any(map(attribute.admits, values))


PIECES = [*"0123 ,.-/:+eTZ", "2027", "23", "April", "Fri", "pm", "UTC", "h", "9" * 30, "nan", "٢"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text() | st.floats() | st.datetimes())
def test_whatever_is_read_is_admitted_and_reads_back_the_same(raw):
    for attribute in (CHOICE, DATE, NUMBER):
        value = None
        with suppress(ValueError):
            value = attribute.read(raw)
        assert value is None or (attribute.admits(value) and attribute.read(value) == value)
