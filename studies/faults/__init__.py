"""A coalition of real processes under random faults, and the audit of its journals afterwards."""
