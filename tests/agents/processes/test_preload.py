import subprocess
import sys


def test_the_fork_server_loads_all_that_a_worker_needs():
    program = "import sys, sutler.agents.processes.preload; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    roles = {f"sutler.agents.{role}.core" for role in ("seeker", "provider", "coordinator")}
    assert roles | {"spade"} <= set(loaded.stdout.split())
