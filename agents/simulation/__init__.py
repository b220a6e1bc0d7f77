"""Runs the real cores in memory, for `simulate`, the studies and most tests."""
