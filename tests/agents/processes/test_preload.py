import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.coalitions import write
from tests.network import background


def test_the_fork_server_loads_all_that_a_worker_needs():
    program = "import sys, sutler.agents.processes.preload; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    roles = {f"sutler.agents.{role}.core" for role in ("seeker", "provider", "coordinator")}
    assert roles | {"spade"} <= set(loaded.stdout.split())


@pytest.mark.parametrize("pause", [0.02, 0.05])
def test_ctrl_c_does_not_reach_a_fork_server_that_is_starting(tmp_path, pause):
    log = tmp_path / "log"
    with background("up", write(tmp_path), log=log, start_new_session=True) as up:
        while len(psutil.Process(up.pid).children()) < 2:  # the resource tracker and the fork server
            time.sleep(0.002)
        time.sleep(pause)
        os.killpg(up.pid, signal.SIGINT)
        assert up.wait(30) == 0
    assert "KeyboardInterrupt" not in log.read_text()
