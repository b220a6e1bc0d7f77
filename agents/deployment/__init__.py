"""A coalition beyond this machine: containers, and invitations to other machines."""
