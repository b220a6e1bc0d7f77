"""A coalition's configuration: the public file, and what members' private files have in common."""
