"""A coalition as processes on this machine: its server, and workers that are restarted when they crash."""
