"""A seeker's chat with its field staff."""
