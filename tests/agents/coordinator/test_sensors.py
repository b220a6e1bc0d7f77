import os
from random import Random

import pytest

from sutler.agents.coordinator import sensors


def test_a_late_command_is_a_fault_even_where_its_group_cannot_be_signalled(tmp_path, monkeypatch):
    """As on macOS, when the group's processes have all just ended."""
    kill = os.killpg

    def refuse(group, number):
        kill(group, number)
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuse)
    monkeypatch.setattr(sensors, "COMMAND_TIMEOUT", 0.01)
    with pytest.raises(sensors.SensorFault, match="timed out"):
        sensors.Command(["sleep", "30"], tmp_path).read(0, Random(0))
