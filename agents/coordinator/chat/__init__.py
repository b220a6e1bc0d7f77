"""The coordinator's chat with its owner."""
