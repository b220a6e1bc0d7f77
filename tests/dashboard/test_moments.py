from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from sutler.dashboard.moments import read_since
from sutler.protocols.errors import BadInput


def test_dates_times_and_spans():
    assert read_since("23 April 2027") == datetime(2027, 4, 23).astimezone()
    assert read_since("2027-04-23 14:30") == datetime(2027, 4, 23, 14, 30).astimezone()
    assert read_since("2027-04-23T14:30+02:00") == datetime(2027, 4, 23, 12, 30, tzinfo=UTC)
    assert round((datetime.now(UTC) - read_since("36h")) / timedelta(hours=1)) == 36


@pytest.mark.parametrize("text", ["", "soon", "03/04/2027", "-2h", "9999999d"])
def test_anything_unclear_is_refused(text):
    with pytest.raises(BadInput, match="--since"):
        read_since(text)


def test_a_bare_date_starts_in_the_coalitions_zone():
    assert read_since("2027-04-23", ZoneInfo("Pacific/Efate")) == datetime(2027, 4, 22, 13, tzinfo=UTC)
