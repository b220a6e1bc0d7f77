"""Imported by the fork server alone: all that a worker needs, loaded once and shared."""

import gc
import os

from sutler.agents.processes.threads import use_one_thread

os.setpgid(0, 0)  # Ctrl-C then reaches only the supervisor, which stops its workers in good order
use_one_thread()


gc.freeze()  # a collection would otherwise write to every shared page, and so copy it
