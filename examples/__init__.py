"""Coalitions and agents to copy."""
