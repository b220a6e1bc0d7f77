"""Imported by the fork server alone: all that a worker needs, loaded once and shared."""

import gc
import os
import signal
from importlib import import_module

from sutler.agents.processes.tuning import tune_process

os.setpgid(0, 0)  # Ctrl-C then reaches only the supervisor, which stops its workers in good order
signal.signal(signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))  # discards one that came earlier
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
tune_process()
for module in ("coordinator.core", "processes.fork_server", "processes.worker", "provider.core"):
    import_module(f"sutler.agents.{module}")
gc.freeze()  # a collection would otherwise write to every shared page, and so copy it
