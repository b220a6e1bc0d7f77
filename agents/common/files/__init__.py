"""The files that people write: coalitions, plans and observations."""
