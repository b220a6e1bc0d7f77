"""Runs members: in the caller's loop, as processes, or as containers."""
