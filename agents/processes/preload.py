"""Imported by the fork server alone: all that a worker needs, loaded once and shared."""

import gc
import os

os.setpgid(0, 0)  # Ctrl-C then reaches only the supervisor, which stops its workers in good order
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # agents' arrays are small, and their processes many

import sutler.agents.coordinator.core  # noqa: E402
import sutler.agents.processes.fork_server  # noqa: E402
import sutler.agents.processes.worker  # noqa: E402
import sutler.agents.provider.core  # noqa: E402, F401

gc.freeze()  # a collection would otherwise write to every shared page, and so copy it
