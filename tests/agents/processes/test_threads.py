import subprocess
import sys

SCRIPT = """
import contextlib, psutil
from sutler.cli.main import main
with contextlib.suppress(SystemExit):
    main()
import numpy, scipy.linalg
print(psutil.Process().num_threads())
"""


def test_a_command_starts_no_blas_threads():
    said = subprocess.check_output([sys.executable, "-c", SCRIPT, "--version"], env={}, text=True)
    assert said.split()[-1] == "1"
